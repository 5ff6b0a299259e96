apiVersion: v1
items:
- apiVersion: upgrade.cattle.io/v1
  kind: Plan
  metadata:
    creationTimestamp: '2023-02-14T20:16:30Z'
    name: server-plan
    namespace: system-upgrade
    uid: e7f6362c-bc3c-4d3d-82db-f6edc65626ba
  spec:
    concurrency: 1
    cordon: true
    nodeSelector:
      matchExpressions:
      - key: node-role.kubernetes.io/control-plane
        operator: In
        values:
        - 'true'
    serviceAccountName: system-upgrade
    upgrade:
      image: rancher/k3s-upgrade
    version: v1.26.1+k3s1
  status:
    conditions:
    - lastUpdateTime: '2023-02-14T20:19:00Z'
      reason: PlanIsValid
      status: 'True'
      type: Validated
    - lastUpdateTime: '2023-02-14T20:19:00Z'
      reason: Version
      status: 'True'
      type: LatestResolved
    latestHash: 8b80d17b195de07b9defa4bd06c0a087f2e1065e3965c4fae0213e1e
    latestVersion: v1.26.1-k3s1
kind: List
metadata:
  resourceVersion: ''
