apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2023-03-25T20:58:00Z'
    labels:
      upgrade.cattle.io/controller: system-upgrade-controller
    name: system-upgrade-controller-mlkp4nq6nc-64r9f
    namespace: cattle-system
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: system-upgrade-controller-mlkp4nq6nc
      uid: cd291369-7ebe-416b-b5a4-9dde859958f0
    uid: 40b7a62a-0705-4df8-8bfd-3bc1555f9b6c
  spec:
    containers:
    - image: rancher/system-upgrade-controller:v0.11.0
      name: system-upgrade-controller
    nodeName: dune-cp1
  status:
    conditions:
    - lastTransitionTime: '2023-03-25T20:58:06Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2023-03-25T20:58:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: rancher/system-upgrade-controller:v0.11.0
      name: system-upgrade-controller
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: '2023-03-25T20:58:06Z'
    phase: Running
    startTime: '2023-03-25T20:58:00Z'
kind: List
metadata:
  resourceVersion: ''
