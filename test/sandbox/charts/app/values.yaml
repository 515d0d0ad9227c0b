replicas: 1
tolerations: []
nodeSelector: {}
service:
  type: LoadBalancer
ingress:
  enabled: false
persistence:
  enabled: false
  storageClass: ""
