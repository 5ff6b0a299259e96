apiVersion: v1
items:
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    creationTimestamp: '2022-11-03T16:45:00Z'
    name: gateway
    namespace: edge
    uid: 4a2d3b12-4660-461a-be8f-c30773b4c013
  spec:
    minAvailable: 1
    selector:
      matchLabels:
        app: gateway
  status:
    currentHealthy: 1
    desiredHealthy: 1
    disruptionsAllowed: 0
    expectedPods: 1
kind: List
metadata:
  resourceVersion: ''
