// Package autoscaling runs Karpenter and Cluster Autoscaler against Kerf, each with its kwok provider for a cloud.
// The control plane and Kerf's programs are real, and the cards and kubelets are simulated. Run it with `make test-ecosystem`.
package autoscaling
