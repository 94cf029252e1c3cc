{{- $self := dict "root" . "component" "device-plugin" -}}
{{ include "kerf.account" $self }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods, nodes], verbs: [get, list, watch]}
  # policies/nodes.yaml narrows this to Kerf's part of the plugin's own node.
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
