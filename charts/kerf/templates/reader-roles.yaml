{{- /* What the kerf command reads. Nobody is bound to these, and like the aggregated roles they have fixed names. */}}
{{- $labels := include "kerf.labelsAndAnnotations" (dict "root" .) -}}
# For a RoleBinding in the tenant's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kerf-tenant-reader
  {{- $labels | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [kerf.sh], resources: [podgroups, queuereports], verbs: [get, list, watch]}
---
# For a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kerf-cluster-reader
  {{- $labels | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes, pods, namespaces], verbs: [get, list, watch]}
  - {apiGroups: [kerf.sh], resources: [podgroups, queues, queuereports], verbs: [get, list, watch]}
  # For kerf doctor.
  - {apiGroups: [""], resources: [resourcequotas, events], verbs: [list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list]}
  - {apiGroups: [apps], resources: [daemonsets, deployments], verbs: [list]}
  - {apiGroups: [nvidia.com], resources: [clusterpolicies], verbs: [list]}
---
# The rest of it, kept to Kerf's namespace, since the proxy reaches any port of a pod.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kerf-cluster-reader
  namespace: {{ .Release.Namespace | quote }}
  {{- $labels | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods/proxy, configmaps], verbs: [get]}
