apiVersion: v1
items:
- apiVersion: upgrade.cattle.io/v1
  kind: Plan
  metadata:
    creationTimestamp: '2026-07-01T16:13:00Z'
    name: server-plan
    namespace: system-upgrade
    uid: 15760fa8-d1c4-4eaa-869e-4e8e1a2739d0
  spec:
    channel: https://update.k3s.io/v1-release/channels/v1.32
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
  status:
    conditions:
    - lastUpdateTime: '2026-07-01T16:13:00Z'
      message: plan is not valid and resolved
      reason: NotReady
      status: 'False'
      type: Complete
kind: List
metadata:
  resourceVersion: ''
