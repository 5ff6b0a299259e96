apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2024-08-08T17:35:36Z'
    labels:
      controller-uid: f08d7e90-fc49-4b7a-8ca3-139c106a8c1f
      job-name: apply-rke2-server-on-heron-s1-with-73e1ce7ec3babb3fcb2b5b-11d90
      plan.upgrade.cattle.io/rke2-server: 73e1ce7ec3babb3fcb2b5b7ca957a6b4e7103f3c832cd21a2cdda3d4
      upgrade.cattle.io/controller: system-upgrade-controller
      upgrade.cattle.io/node: heron-s1
      upgrade.cattle.io/plan: rke2-server
      upgrade.cattle.io/version: v1.30.3-rke2r1
    name: apply-rke2-server-on-heron-s1-with-73e1ce7ec3babb3fcb2b5b-26hnl
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: batch/v1
      blockOwnerDeletion: true
      controller: true
      kind: Job
      name: apply-rke2-server-on-heron-s1-with-73e1ce7ec3babb3fcb2b5b-11d90
      uid: f08d7e90-fc49-4b7a-8ca3-139c106a8c1f
    uid: b23361a7-f883-4a40-8509-79cc8f7864cb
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
    nodeName: heron-s1
    restartPolicy: Never
  status:
    conditions:
    - lastTransitionTime: '2024-08-08T17:35:42Z'
      reason: PodFailed
      status: 'False'
      type: Ready
    - lastTransitionTime: '2024-08-08T17:35:36Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: rancher/rke2-upgrade:v1.30.3-rke2r1
      name: upgrade
      ready: false
      restartCount: 0
      state:
        terminated:
          exitCode: 1
          finishedAt: '2024-08-08T17:35:44Z'
          reason: Error
          startedAt: '2024-08-08T17:35:42Z'
    initContainerStatuses:
    - image: rancher/kubectl:v1.25.4
      name: cordon
      ready: true
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          finishedAt: '2024-08-08T17:35:40Z'
          reason: Completed
          startedAt: '2024-08-08T17:35:38Z'
    phase: Failed
    startTime: '2024-08-08T17:35:36Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2024-08-08T17:41:00Z'
    labels:
      controller-uid: f08d7e90-fc49-4b7a-8ca3-139c106a8c1f
      job-name: apply-rke2-server-on-heron-s1-with-73e1ce7ec3babb3fcb2b5b-11d90
      plan.upgrade.cattle.io/rke2-server: 73e1ce7ec3babb3fcb2b5b7ca957a6b4e7103f3c832cd21a2cdda3d4
      upgrade.cattle.io/controller: system-upgrade-controller
      upgrade.cattle.io/node: heron-s1
      upgrade.cattle.io/plan: rke2-server
      upgrade.cattle.io/version: v1.30.3-rke2r1
    name: apply-rke2-server-on-heron-s1-with-73e1ce7ec3babb3fcb2b5b-z5x99
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: batch/v1
      blockOwnerDeletion: true
      controller: true
      kind: Job
      name: apply-rke2-server-on-heron-s1-with-73e1ce7ec3babb3fcb2b5b-11d90
      uid: f08d7e90-fc49-4b7a-8ca3-139c106a8c1f
    uid: ddc72904-a522-4e11-a16a-7381e57439b3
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
    nodeName: heron-s1
    restartPolicy: Never
  status:
    conditions:
    - lastTransitionTime: '2024-08-08T17:41:06Z'
      reason: PodFailed
      status: 'False'
      type: Ready
    - lastTransitionTime: '2024-08-08T17:41:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: rancher/rke2-upgrade:v1.30.3-rke2r1
      name: upgrade
      ready: false
      restartCount: 0
      state:
        terminated:
          exitCode: 1
          finishedAt: '2024-08-08T17:41:08Z'
          reason: Error
          startedAt: '2024-08-08T17:41:06Z'
    initContainerStatuses:
    - image: rancher/kubectl:v1.25.4
      name: cordon
      ready: true
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          finishedAt: '2024-08-08T17:41:04Z'
          reason: Completed
          startedAt: '2024-08-08T17:41:02Z'
    phase: Failed
    startTime: '2024-08-08T17:41:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2024-08-08T17:29:54Z'
    labels:
      controller-uid: d9386ffa-1510-43a4-b7d4-3a5d91ea7d5d
      job-name: apply-rke2-agent-on-heron-a1-with-73e1ce7ec3babb3fcb2b5b7-2e330
      plan.upgrade.cattle.io/rke2-agent: 73e1ce7ec3babb3fcb2b5b7ca957a6b4e7103f3c832cd21a2cdda3d4
      upgrade.cattle.io/controller: system-upgrade-controller
      upgrade.cattle.io/node: heron-a1
      upgrade.cattle.io/plan: rke2-agent
      upgrade.cattle.io/version: v1.30.3-rke2r1
    name: apply-rke2-agent-on-heron-a1-with-73e1ce7ec3babb3fcb2b5b7-lzh2d
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: batch/v1
      blockOwnerDeletion: true
      controller: true
      kind: Job
      name: apply-rke2-agent-on-heron-a1-with-73e1ce7ec3babb3fcb2b5b7-2e330
      uid: d9386ffa-1510-43a4-b7d4-3a5d91ea7d5d
    uid: e22d2345-c1e4-4340-b6a8-3ab61ccea813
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
    nodeName: heron-a1
    restartPolicy: Never
  status:
    conditions:
    - lastTransitionTime: '2024-08-08T17:30:00Z'
      reason: ContainersNotReady
      status: 'False'
      type: Ready
    - lastTransitionTime: '2024-08-08T17:29:54Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: rancher/rke2-upgrade:v1.30.3-rke2r1
      name: upgrade
      ready: false
      restartCount: 0
      state:
        waiting:
          reason: PodInitializing
    initContainerStatuses:
    - image: rancher/rke2-upgrade:v1.30.3-rke2r1
      name: prepare
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: '2024-08-08T17:30:06Z'
    - image: rancher/kubectl:v1.25.4
      name: cordon
      ready: false
      restartCount: 0
      state:
        waiting:
          reason: PodInitializing
    phase: Pending
    startTime: '2024-08-08T17:29:54Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2024-08-08T17:02:00Z'
    labels:
      upgrade.cattle.io/controller: system-upgrade-controller
    name: system-upgrade-controller-xwxfdhftm2-z4lvc
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: system-upgrade-controller-xwxfdhftm2
      uid: 6eecb98b-8b47-4e45-a95b-52d93b058ad2
    uid: 21e2f4b0-3eb0-4458-bdb3-b51fa67b733b
  spec:
    containers:
    - image: rancher/system-upgrade-controller:v0.13.4
      name: system-upgrade-controller
    nodeName: heron-s2
  status:
    conditions:
    - lastTransitionTime: '2024-08-08T17:02:06Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2024-08-08T17:02:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: rancher/system-upgrade-controller:v0.13.4
      name: system-upgrade-controller
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: '2024-08-08T17:02:06Z'
    phase: Running
    startTime: '2024-08-08T17:02:00Z'
kind: List
metadata:
  resourceVersion: ''
