replicas: 1
tolerations: []
nodeSelector: {}
serviceAccount:
  annotations: {}
crd:
  enabled: true
  group: sandbox.example.com
  kind: Widget
  plural: widgets
webhook:
  # The webhook exists once this is set.
  caBundle: ""
  # Empty sends calls through the Service <release>-webhook.
  url: ""
  # Further rules, beside the one for the CRD's objects.
  rules:
    - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [services] }
