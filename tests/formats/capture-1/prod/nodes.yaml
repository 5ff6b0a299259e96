---
apiVersion: v1
kind: Node
metadata:
  name: a
  uid: "8f1e1c88-9c28-4ff8-99cc-cd19794a0471"
  creationTimestamp: "2026-12-25T10:51:22Z"
  labels:
    kubernetes.io/hostname: a
    kubernetes.io/os: linux
spec: {}
status:
  conditions:
  - type: Ready
    status: "True"
    lastTransitionTime: null
  addresses:
  - type: InternalIP
    address: "127.0.0.1"
  nodeInfo:
    kubeletVersion: v1.33.5+k3s1
    kernelVersion: ""
    osImage: ""
    operatingSystem: linux
