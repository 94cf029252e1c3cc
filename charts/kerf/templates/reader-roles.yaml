{{- /* What the kerf command reads. The chart binds nobody to these. */}}
{{- $cluster := dict "root" . "component" "cluster-reader" -}}
# For a RoleBinding in the tenant's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "kerf.clusterMetadata" (dict "root" . "component" "tenant-reader") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [list, watch]}
  - {apiGroups: [kerf.sh], resources: [podgroups, queuereports], verbs: [get, list, watch]}
  - {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [list]}
---
# For a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "kerf.clusterMetadata" $cluster | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes, pods, namespaces], verbs: [get, list, watch]}
  - {apiGroups: [kerf.sh], resources: [podgroups, queues, queuereports], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [list, watch]}
  # For kerf doctor.
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list]}
  - {apiGroups: [apps], resources: [daemonsets, deployments], verbs: [list]}
  - {apiGroups: [nvidia.com], resources: [clusterpolicies], verbs: [list]}
  - {apiGroups: [kueue.x-k8s.io], resources: [workloads, clusterqueues, resourceflavors], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kueue-manager-config], verbs: [list]}
  - {apiGroups: [kerf.sh], resources: [nodetypes], verbs: [list]}
  - {apiGroups: [karpenter.sh], resources: [nodepools, nodeoverlays], verbs: [list]}
  - {apiGroups: [""], resources: [podtemplates], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: [list]}
  # For kerf simulate moves.
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list]}
---
# The rest of it, kept to Kerf's namespace, since the proxy reaches any port of a pod.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "kerf.metadata" $cluster | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods/proxy, configmaps], verbs: [get]}
