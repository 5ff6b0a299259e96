apiVersion: v1
items:
- apiVersion: batch/v1
  kind: Job
  metadata:
    creationTimestamp: '2024-08-08T17:29:54Z'
    labels:
      plan.upgrade.cattle.io/rke2-server: 73e1ce7ec3babb3fcb2b5b7ca957a6b4e7103f3c832cd21a2cdda3d4
      upgrade.cattle.io/controller: system-upgrade-controller
      upgrade.cattle.io/node: heron-s1
      upgrade.cattle.io/plan: rke2-server
      upgrade.cattle.io/version: v1.30.3-rke2r1
    name: apply-rke2-server-on-heron-s1-with-73e1ce7ec3babb3fcb2b5b-11d90
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: upgrade.cattle.io/v1
      blockOwnerDeletion: false
      controller: true
      kind: Plan
      name: rke2-server
      uid: fae20a90-0d79-4118-8ec0-e85908b529c3
    uid: f08d7e90-fc49-4b7a-8ca3-139c106a8c1f
  spec:
    activeDeadlineSeconds: 900
    backoffLimit: 99
    completions: 1
    parallelism: 1
    template:
      spec:
        containers:
        - image: rancher/rke2-upgrade:v1.30.3-rke2r1
          name: upgrade
          securityContext:
            privileged: true
        initContainers:
        - args:
          - cordon
          - heron-s1
          image: rancher/kubectl:v1.25.4
          name: cordon
        restartPolicy: Never
        serviceAccountName: system-upgrade
    ttlSecondsAfterFinished: 900
  status:
    failed: 7
    ready: 0
    startTime: '2024-08-08T17:29:54Z'
- apiVersion: batch/v1
  kind: Job
  metadata:
    creationTimestamp: '2024-08-08T17:29:54Z'
    labels:
      plan.upgrade.cattle.io/rke2-agent: 73e1ce7ec3babb3fcb2b5b7ca957a6b4e7103f3c832cd21a2cdda3d4
      upgrade.cattle.io/controller: system-upgrade-controller
      upgrade.cattle.io/node: heron-a1
      upgrade.cattle.io/plan: rke2-agent
      upgrade.cattle.io/version: v1.30.3-rke2r1
    name: apply-rke2-agent-on-heron-a1-with-73e1ce7ec3babb3fcb2b5b7-2e330
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: upgrade.cattle.io/v1
      blockOwnerDeletion: false
      controller: true
      kind: Plan
      name: rke2-agent
      uid: 549553c4-ad09-4027-9104-ea5f1e1da8e2
    uid: d9386ffa-1510-43a4-b7d4-3a5d91ea7d5d
  spec:
    activeDeadlineSeconds: 900
    backoffLimit: 99
    completions: 1
    parallelism: 1
    template:
      spec:
        containers:
        - image: rancher/rke2-upgrade:v1.30.3-rke2r1
          name: upgrade
          securityContext:
            privileged: true
        initContainers:
        - args:
          - prepare
          - rke2-server
          image: rancher/rke2-upgrade:v1.30.3-rke2r1
          name: prepare
        - args:
          - cordon
          - heron-a1
          image: rancher/kubectl:v1.25.4
          name: cordon
        restartPolicy: Never
        serviceAccountName: system-upgrade
    ttlSecondsAfterFinished: 900
  status:
    active: 1
    ready: 0
    startTime: '2024-08-08T17:29:54Z'
kind: List
metadata:
  resourceVersion: ''
