---
apiVersion: upgrade.cattle.io/v1
kind: Plan
metadata:
  name: k3s
  namespace: system-upgrade
  uid: "311a3fa4-0725-49f9-b922-6b61edaa9dc7"
  generation: 1
  creationTimestamp: "2026-12-25T10:51:22Z"
spec:
  concurrency: 1
  nodeSelector: {}
  upgrade:
    image: registry.test/upgrade
  version: v1.34.1+k3s1
status:
  applying:
  - a
  latestHash: "0123456789abcdef"
  latestVersion: v1.34.1-k3s1
