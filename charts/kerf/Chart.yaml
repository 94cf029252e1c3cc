apiVersion: v2
name: kerf
description: Shares NVIDIA cards between Kubernetes pods
type: application
version: 0.1.0
appVersion: 0.1.0
# Earlier kubelets keep finished pods in the list from which the device plugin learns which pod is asking.
kubeVersion: ">=1.34.0-0"
keywords: [gpu, nvidia, scheduler, sharing]
annotations:
  licenses: Apache-2.0
