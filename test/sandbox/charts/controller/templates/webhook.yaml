{{- if .Values.webhook.caBundle }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-webhook
spec:
  selector:
    app: {{ .Release.Name }}
  ports:
    - port: 443
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ .Release.Name }}
webhooks:
  - name: {{ .Release.Name }}.sandbox.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 30
    clientConfig:
      caBundle: {{ .Values.webhook.caBundle }}
      {{- if .Values.webhook.url }}
      url: {{ .Values.webhook.url }}
      {{- else }}
      service:
        namespace: {{ .Release.Namespace }}
        name: {{ .Release.Name }}-webhook
      {{- end }}
    rules:
      - apiGroups: [{{ .Values.crd.group }}]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [{{ .Values.crd.plural }}]
      {{- range .Values.webhook.rules }}
      - {{ toJson . }}
      {{- end }}
{{- end }}
