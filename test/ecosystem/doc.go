// Package ecosystem runs the real controllers of LeaderWorkerSet, JobSet, KubeRay, Kubeflow's training operator and Kueue against Kerf.
// The control plane is real, and the cards and kubelets are simulated. Run it with `make test-ecosystem`.
package ecosystem
