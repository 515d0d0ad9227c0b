apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ .Release.Name }} }
spec:
  selector: { matchLabels: { app: hcp-operator } }
  template:
    metadata: { labels: { app: hcp-operator } }
    spec: { containers: [{ name: manager, image: stand-in }] }
{{- range list "AgentPool" "AgentToken" "Module" "Project" "RunsCollector" "Workspace" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ lower . }}s.app.terraform.io
  # The real chart keeps these in crds/, which Helm never deletes.
  annotations: { helm.sh/resource-policy: keep }
spec:
  group: app.terraform.io
  scope: Namespaced
  names: { kind: {{ . }}, plural: {{ lower . }}s }
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          {{- if eq . "AgentPool" }}
          properties:
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [agentPoolID, observedGeneration]
          {{- end }}
{{- end }}
