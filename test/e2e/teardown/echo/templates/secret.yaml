apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | b64enc }}
