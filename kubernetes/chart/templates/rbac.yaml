apiVersion: v1
kind: ServiceAccount
metadata:
  name: cordon-node
  namespace: {{ .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cordon-node
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [cordon.example], resources: [cordonprofiles, clustercordonprofiles], verbs: [list, watch]}
  - {apiGroups: [cordon.example], resources: [cordonprofiles/status, clustercordonprofiles/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cordon-node
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cordon-node}
subjects:
  - {kind: ServiceAccount, name: cordon-node, namespace: {{ .Release.Namespace | quote }}}
{{- range $namespace, $names := .Values.secrets }}
{{- /* A rule with no names would cover every Secret. */}}
{{- if not $names }}{{ fail (printf "secrets.%s names no Secret" $namespace) }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cordon-node
  namespace: {{ $namespace | quote }}
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: {{ toJson $names }}, verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cordon-node
  namespace: {{ $namespace | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cordon-node}
subjects:
  - {kind: ServiceAccount, name: cordon-node, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
