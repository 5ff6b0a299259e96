apiVersion: v1
items:
- apiVersion: upgrade.cattle.io/v1
  kind: Plan
  metadata:
    creationTimestamp: '2026-05-12T14:30:00Z'
    name: k3s-server
    namespace: system-upgrade
    uid: c74c7879-fe6d-4724-bb7b-14ad12004851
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
    version: v1.36.0+k3s1
  status:
    applying:
    - larch-master1
    conditions:
    - lastUpdateTime: '2026-05-12T14:30:00Z'
      reason: PlanIsValid
      status: 'True'
      type: Validated
    - lastUpdateTime: '2026-05-12T14:30:00Z'
      reason: Version
      status: 'True'
      type: LatestResolved
    - lastUpdateTime: '2026-05-12T14:30:06Z'
      reason: SyncJob
      status: 'False'
      type: Complete
    latestHash: 9c2066b07c5cc617f2bf29b6718aedc13765ffbeaad967893c7832cc
    latestVersion: v1.36.0-k3s1
- apiVersion: upgrade.cattle.io/v1
  kind: Plan
  metadata:
    creationTimestamp: '2026-05-12T14:30:00Z'
    name: k3s-agent
    namespace: system-upgrade
    uid: e0d9b2af-933b-4e1e-a7e3-0e2b7a38ece6
  spec:
    concurrency: 1
    cordon: true
    nodeSelector:
      matchExpressions:
      - key: node-role.kubernetes.io/control-plane
        operator: DoesNotExist
    prepare:
      args:
      - prepare
      - k3s-server
      image: rancher/k3s-upgrade
    serviceAccountName: system-upgrade
    upgrade:
      image: rancher/k3s-upgrade
    version: v1.36.0+k3s1
  status:
    applying:
    - larch-db-worker1
    conditions:
    - lastUpdateTime: '2026-05-12T14:30:00Z'
      reason: PlanIsValid
      status: 'True'
      type: Validated
    - lastUpdateTime: '2026-05-12T14:30:00Z'
      reason: Version
      status: 'True'
      type: LatestResolved
    - lastUpdateTime: '2026-05-12T14:30:06Z'
      reason: SyncJob
      status: 'False'
      type: Complete
    latestHash: 9c2066b07c5cc617f2bf29b6718aedc13765ffbeaad967893c7832cc
    latestVersion: v1.36.0-k3s1
kind: List
metadata:
  resourceVersion: ''
