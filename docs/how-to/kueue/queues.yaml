# Four cards of 40 GiB for the namespace "default".
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: any-card}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: vision}
spec:
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [cpu, memory, kerf.sh/vgpu-memory, kerf.sh/vgpu-cores, kerf.sh/vgpu-number]
      flavors:
        - name: any-card
          resources:
            - {name: cpu, nominalQuota: 64}
            - {name: memory, nominalQuota: 512Gi}
            - {name: kerf.sh/vgpu-memory, nominalQuota: 160Gi}
            - {name: kerf.sh/vgpu-cores, nominalQuota: 400}    # 100 to a card
            - {name: kerf.sh/vgpu-number, nominalQuota: 40}    # shares; a card has 10 slots for them
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: vision, namespace: default}
spec: {clusterQueue: vision}
