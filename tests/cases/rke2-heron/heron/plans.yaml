apiVersion: v1
items:
- apiVersion: upgrade.cattle.io/v1
  kind: Plan
  metadata:
    creationTimestamp: '2024-08-08T17:29:48Z'
    name: rke2-server
    namespace: system-upgrade
    uid: fae20a90-0d79-4118-8ec0-e85908b529c3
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
      image: rancher/rke2-upgrade
    version: v1.30.3+rke2r1
  status:
    applying:
    - heron-s1
    conditions:
    - lastUpdateTime: '2024-08-08T17:41:12Z'
      reason: PlanIsValid
      status: 'True'
      type: Validated
    - lastUpdateTime: '2024-08-08T17:41:12Z'
      reason: Version
      status: 'True'
      type: LatestResolved
    - lastUpdateTime: '2024-08-08T17:29:54Z'
      status: 'False'
      type: Complete
    latestHash: 73e1ce7ec3babb3fcb2b5b7ca957a6b4e7103f3c832cd21a2cdda3d4
    latestVersion: v1.30.3-rke2r1
- apiVersion: upgrade.cattle.io/v1
  kind: Plan
  metadata:
    creationTimestamp: '2024-08-08T17:29:48Z'
    name: rke2-agent
    namespace: system-upgrade
    uid: 549553c4-ad09-4027-9104-ea5f1e1da8e2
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
      - rke2-server
      image: rancher/rke2-upgrade
    serviceAccountName: system-upgrade
    upgrade:
      image: rancher/rke2-upgrade
    version: v1.30.3+rke2r1
  status:
    applying:
    - heron-a1
    conditions:
    - lastUpdateTime: '2024-08-08T17:41:12Z'
      reason: PlanIsValid
      status: 'True'
      type: Validated
    - lastUpdateTime: '2024-08-08T17:41:12Z'
      reason: Version
      status: 'True'
      type: LatestResolved
    - lastUpdateTime: '2024-08-08T17:29:54Z'
      status: 'False'
      type: Complete
    latestHash: 73e1ce7ec3babb3fcb2b5b7ca957a6b4e7103f3c832cd21a2cdda3d4
    latestVersion: v1.30.3-rke2r1
kind: List
metadata:
  resourceVersion: ''
