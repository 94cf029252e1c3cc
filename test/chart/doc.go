// Package chart tests the Helm chart against a real API server: its values, its policies and its CRDs.
// What needs running pods is in test/e2e.
package chart
