# The tenants of the other examples. Research is owed three parts of the cluster to serving's two.
apiVersion: kerf.sh/v1alpha1
kind: Queue
metadata:
  name: research
spec:
  weight: 3
  idle: {afterSeconds: 60, action: Warn}
---
apiVersion: kerf.sh/v1alpha1
kind: Queue
metadata:
  name: vision
spec:
  parent: research
  weight: 2
  cards:
  - {models: [H100], guarantee: 2, limit: 4}
  namespaces: [vision]
---
apiVersion: kerf.sh/v1alpha1
kind: Queue
metadata:
  name: speech
spec:
  parent: research
  weight: 1
  limit:
    kerf.sh/vgpu-memory: 100Gi
  namespaces: [speech]
---
apiVersion: kerf.sh/v1alpha1
kind: Queue
metadata:
  name: serving
spec:
  weight: 2
  guarantee:
    kerf.sh/vgpu-memory: 160Gi
  priority: 10
  neverEvict: true
---
# A namespace's label puts its pods in a queue.
apiVersion: v1
kind: Namespace
metadata:
  name: vision
  labels: {kerf.sh/queue: vision}
---
apiVersion: v1
kind: Namespace
metadata:
  name: speech
  labels: {kerf.sh/queue: speech}
---
apiVersion: v1
kind: Namespace
metadata:
  name: serving
  labels: {kerf.sh/queue: serving}
---
# With no label, the namespace is a queue of its own, of weight 1.
apiVersion: v1
kind: Namespace
metadata:
  name: sandbox
