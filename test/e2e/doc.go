// Package e2e tests Kerf's image and chart on a real kubelet and containerd. Only the GPU is simulated, by
// stand-ins for NVML and CUDA. Run it with `make e2e`.
//
// The tests share one node and take turns. Each leaves Kerf installed with its default values and no pod behind.
package e2e
