apiVersion: v1
items:
- apiVersion: upgrade.cattle.io/v1
  kind: Plan
  metadata:
    creationTimestamp: '2023-03-25T20:58:00Z'
    name: system-agent-upgrader
    namespace: cattle-system
    uid: a5605723-8417-4e73-8df5-8f58d21928f8
  spec:
    concurrency: 10
    nodeSelector:
      matchExpressions:
      - key: kubernetes.io/os
        operator: In
        values:
        - linux
    serviceAccountName: system-agent-upgrader
    tolerations:
    - operator: Exists
    upgrade:
      image: rancher/system-agent
    version: v0.3.3-suc
  status:
    conditions:
    - lastUpdateTime: '2023-06-16T19:05:00Z'
      reason: PlanIsValid
      status: 'True'
      type: Validated
    - lastUpdateTime: '2023-06-16T19:05:00Z'
      reason: Version
      status: 'True'
      type: LatestResolved
    latestHash: 0ab366b69d7f4e75264d99d54302658e8d34e3bb62371961e5c6f801
    latestVersion: v0.3.3-suc
kind: List
metadata:
  resourceVersion: ''
