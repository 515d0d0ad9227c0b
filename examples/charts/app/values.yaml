replicas: 2
serviceAccount:
  annotations: {}
