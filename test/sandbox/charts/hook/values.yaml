hook: pre-delete
tolerations: []
nodeSelector: {}
