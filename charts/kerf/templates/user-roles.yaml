{{- /* Whoever may view or edit a namespace may do the same with its groups. Queues stay with administrators, and its QueueReport stands in for them. */}}
{{- /* These names do not follow the release's, so that Helm refuses a second release in the cluster. */}}
{{- range $role, $verbs := dict "view" (list "get" "list" "watch") "edit" (list "create" "update" "patch" "delete" "deletecollection") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kerf-{{ $role }}
  {{- $labels := dict (print "rbac.authorization.k8s.io/aggregate-to-" $role) "true" }}
  {{- include "kerf.labelsAndAnnotations" (dict "root" $ "labels" $labels) | nindent 2 }}
rules:
  - {apiGroups: [kerf.sh], resources: [podgroups{{ if eq $role "view" }}, queuereports{{ end }}], verbs: {{ toJson $verbs }}}
{{- end }}
