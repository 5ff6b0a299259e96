apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2023-02-14T20:16:36Z'
    labels:
      controller-uid: 6b3fd1ee-098d-40bc-83af-9399ef418d23
      job-name: apply-server-plan-on-juniper-1-with-8b80d17b195de07b9defa-cfd6b
      plan.upgrade.cattle.io/server-plan: 8b80d17b195de07b9defa4bd06c0a087f2e1065e3965c4fae0213e1e
      upgrade.cattle.io/controller: system-upgrade-controller
      upgrade.cattle.io/node: juniper-1
      upgrade.cattle.io/plan: server-plan
      upgrade.cattle.io/version: v1.26.1-k3s1
    name: apply-server-plan-on-juniper-1-with-8b80d17b195de07b9defa-cg6rm
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: batch/v1
      blockOwnerDeletion: true
      controller: true
      kind: Job
      name: apply-server-plan-on-juniper-1-with-8b80d17b195de07b9defa-cfd6b
      uid: 6b3fd1ee-098d-40bc-83af-9399ef418d23
    uid: 7c447114-3d79-4726-bf5e-0a60b0d9df5e
  spec:
    containers:
    - image: rancher/k3s-upgrade:v1.26.1-k3s1
      name: upgrade
      securityContext:
        privileged: true
    initContainers:
    - args:
      - cordon
      - juniper-1
      image: rancher/kubectl:v1.21.9
      name: cordon
    nodeName: juniper-1
    restartPolicy: Never
  status:
    conditions:
    - lastTransitionTime: '2023-02-14T20:16:42Z'
      reason: PodCompleted
      status: 'False'
      type: Ready
    - lastTransitionTime: '2023-02-14T20:16:36Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: rancher/k3s-upgrade:v1.26.1-k3s1
      name: upgrade
      ready: false
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          finishedAt: '2023-02-14T20:17:11Z'
          reason: Completed
          startedAt: '2023-02-14T20:17:09Z'
    initContainerStatuses:
    - image: rancher/kubectl:v1.21.9
      name: cordon
      ready: true
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          finishedAt: '2023-02-14T20:16:47Z'
          reason: Completed
          startedAt: '2023-02-14T20:16:45Z'
    phase: Succeeded
    startTime: '2023-02-14T20:16:36Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2023-02-14T20:17:24Z'
    labels:
      controller-uid: 55b08ccc-eb17-4eb4-a2fe-6458559208e5
      job-name: apply-server-plan-on-juniper-2-with-8b80d17b195de07b9defa-2ca46
      plan.upgrade.cattle.io/server-plan: 8b80d17b195de07b9defa4bd06c0a087f2e1065e3965c4fae0213e1e
      upgrade.cattle.io/controller: system-upgrade-controller
      upgrade.cattle.io/node: juniper-2
      upgrade.cattle.io/plan: server-plan
      upgrade.cattle.io/version: v1.26.1-k3s1
    name: apply-server-plan-on-juniper-2-with-8b80d17b195de07b9defa-77cc4
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: batch/v1
      blockOwnerDeletion: true
      controller: true
      kind: Job
      name: apply-server-plan-on-juniper-2-with-8b80d17b195de07b9defa-2ca46
      uid: 55b08ccc-eb17-4eb4-a2fe-6458559208e5
    uid: 12c4ed56-7105-4e54-8643-94439ce7b6dc
  spec:
    containers:
    - image: rancher/k3s-upgrade:v1.26.1-k3s1
      name: upgrade
      securityContext:
        privileged: true
    initContainers:
    - args:
      - cordon
      - juniper-2
      image: rancher/kubectl:v1.21.9
      name: cordon
    nodeName: juniper-2
    restartPolicy: Never
  status:
    conditions:
    - lastTransitionTime: '2023-02-14T20:17:30Z'
      reason: PodCompleted
      status: 'False'
      type: Ready
    - lastTransitionTime: '2023-02-14T20:17:24Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: rancher/k3s-upgrade:v1.26.1-k3s1
      name: upgrade
      ready: false
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          finishedAt: '2023-02-14T20:17:59Z'
          reason: Completed
          startedAt: '2023-02-14T20:17:57Z'
    initContainerStatuses:
    - image: rancher/kubectl:v1.21.9
      name: cordon
      ready: true
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          finishedAt: '2023-02-14T20:17:35Z'
          reason: Completed
          startedAt: '2023-02-14T20:17:33Z'
    phase: Succeeded
    startTime: '2023-02-14T20:17:24Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2023-02-14T20:18:12Z'
    labels:
      controller-uid: 6c5aae45-f4b7-4c4c-bbe1-7230aeaa73d8
      job-name: apply-server-plan-on-juniper-3-with-8b80d17b195de07b9defa-e89e9
      plan.upgrade.cattle.io/server-plan: 8b80d17b195de07b9defa4bd06c0a087f2e1065e3965c4fae0213e1e
      upgrade.cattle.io/controller: system-upgrade-controller
      upgrade.cattle.io/node: juniper-3
      upgrade.cattle.io/plan: server-plan
      upgrade.cattle.io/version: v1.26.1-k3s1
    name: apply-server-plan-on-juniper-3-with-8b80d17b195de07b9defa-7fmhw
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: batch/v1
      blockOwnerDeletion: true
      controller: true
      kind: Job
      name: apply-server-plan-on-juniper-3-with-8b80d17b195de07b9defa-e89e9
      uid: 6c5aae45-f4b7-4c4c-bbe1-7230aeaa73d8
    uid: f2aafde4-720f-4478-b789-a926f11fe54b
  spec:
    containers:
    - image: rancher/k3s-upgrade:v1.26.1-k3s1
      name: upgrade
      securityContext:
        privileged: true
    initContainers:
    - args:
      - cordon
      - juniper-3
      image: rancher/kubectl:v1.21.9
      name: cordon
    nodeName: juniper-3
    restartPolicy: Never
  status:
    conditions:
    - lastTransitionTime: '2023-02-14T20:18:18Z'
      reason: PodCompleted
      status: 'False'
      type: Ready
    - lastTransitionTime: '2023-02-14T20:18:12Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: rancher/k3s-upgrade:v1.26.1-k3s1
      name: upgrade
      ready: false
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          finishedAt: '2023-02-14T20:18:47Z'
          reason: Completed
          startedAt: '2023-02-14T20:18:45Z'
    initContainerStatuses:
    - image: rancher/kubectl:v1.21.9
      name: cordon
      ready: true
      restartCount: 0
      state:
        terminated:
          exitCode: 0
          finishedAt: '2023-02-14T20:18:23Z'
          reason: Completed
          startedAt: '2023-02-14T20:18:21Z'
    phase: Succeeded
    startTime: '2023-02-14T20:18:12Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2022-11-23T20:14:00Z'
    labels:
      upgrade.cattle.io/controller: system-upgrade-controller
    name: system-upgrade-controller-6xfgcl4r6s-pxq7q
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: system-upgrade-controller-6xfgcl4r6s
      uid: 6764efde-c896-4ff8-8382-be586c89b0a7
    uid: 1042b5aa-62a9-4b7c-af70-c8a1063db31e
  spec:
    containers:
    - image: rancher/system-upgrade-controller:v0.10.0
      name: system-upgrade-controller
    nodeName: juniper-2
  status:
    conditions:
    - lastTransitionTime: '2022-11-23T20:14:06Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2022-11-23T20:14:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: rancher/system-upgrade-controller:v0.10.0
      name: system-upgrade-controller
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: '2022-11-23T20:14:06Z'
    phase: Running
    startTime: '2022-11-23T20:14:00Z'
kind: List
metadata:
  resourceVersion: ''
