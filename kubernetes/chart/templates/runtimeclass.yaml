apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: cordon
handler: cordon
{{- with .Values.nodeSelector }}
scheduling:
  nodeSelector: {{ toJson . }}
{{- end }}
