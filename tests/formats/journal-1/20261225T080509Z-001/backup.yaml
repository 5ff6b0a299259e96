# midwatch backup, format version 1
---
apiVersion: upgrade.cattle.io/v1
kind: Plan
metadata:
  name: k3s
  namespace: system-upgrade
spec:
  concurrency: 1
  nodeSelector: {}
  upgrade:
    image: registry.test/upgrade
  version: v1.34.1+k3s1
