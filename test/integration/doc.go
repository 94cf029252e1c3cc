// Package integration tests the real kerf-scheduler against a real API server. Nodes and cards are only objects.
package integration
