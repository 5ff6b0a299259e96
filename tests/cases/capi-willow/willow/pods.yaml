apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2022-10-28T12:25:00Z'
    deletionGracePeriodSeconds: 30
    deletionTimestamp: '2022-11-03T15:45:36Z'
    labels:
      app: ledger-api
    name: ledger-api-5f7d8c6b9-4hxts
    namespace: ledger
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: ledger-api-5f7d8c6b9
      uid: 011a035b-eeef-49ea-bb47-2b6132ffd497
    uid: 8000a8d3-8f12-417c-88dc-8642a9a56b08
  spec:
    containers:
    - image: registry.example.com/ledger/app:1.9
      name: app
    nodeName: willow-md-0-7c9d65f8b-k8vzp
  status:
    conditions:
    - lastTransitionTime: '2022-10-28T12:25:06Z'
      reason: ContainersNotReady
      status: 'False'
      type: Ready
    - lastTransitionTime: '2022-10-28T12:25:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: registry.example.com/ledger/app:1.9
      name: app
      ready: false
      restartCount: 0
      state:
        waiting:
          reason: ContainerCreating
    phase: Pending
    startTime: '2022-10-28T12:25:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2022-10-28T12:25:00Z'
    deletionGracePeriodSeconds: 30
    deletionTimestamp: '2022-11-03T15:45:36Z'
    labels:
      app: ledger-cron
    name: ledger-cron-7b6c9d4f8-wn5jq
    namespace: ledger
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: ledger-cron-7b6c9d4f8
      uid: 363d7d1b-5714-4394-9de1-e266cc3a0f75
    uid: b08221bf-07e5-40c3-9009-0b98bca97f79
  spec:
    containers:
    - image: registry.example.com/ledger/app:1.9
      name: app
    nodeName: willow-md-0-7c9d65f8b-k8vzp
  status:
    conditions:
    - lastTransitionTime: '2022-10-28T12:25:06Z'
      reason: ContainersNotReady
      status: 'False'
      type: Ready
    - lastTransitionTime: '2022-10-28T12:25:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: registry.example.com/ledger/app:1.9
      name: app
      ready: false
      restartCount: 0
      state:
        waiting:
          reason: ContainerCreating
    phase: Pending
    startTime: '2022-10-28T12:25:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2022-11-03T15:46:00Z'
    labels:
      k8s-app: kube-dns
    name: coredns-6d4b75cb6d-t7rvb
    namespace: kube-system
    uid: a42b3a50-cea2-48ac-91f4-580655fe2b09
  spec:
    containers:
    - image: k8s.gcr.io/coredns/coredns:v1.8.6
      name: coredns
    nodeName: willow-md-0-58f4b6d97c-m2rql
  status:
    conditions:
    - lastTransitionTime: '2022-11-03T15:46:06Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2022-11-03T15:46:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: k8s.gcr.io/coredns/coredns:v1.8.6
      name: coredns
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: '2022-11-03T15:46:12Z'
    phase: Running
    startTime: '2022-11-03T15:46:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2022-11-03T15:46:00Z'
    labels:
      app: gateway
    name: gateway-0
    namespace: edge
    uid: aefd9576-1ded-4c39-b902-142f8a74cc15
  spec:
    containers:
    - image: registry.example.com/edge/gateway:3.1
      name: gateway
    nodeName: willow-md-0-58f4b6d97c-m2rql
  status:
    conditions:
    - lastTransitionTime: '2022-11-03T15:46:06Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2022-11-03T15:46:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: registry.example.com/edge/gateway:3.1
      name: gateway
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: '2022-11-03T15:47:00Z'
    phase: Running
    startTime: '2022-11-03T15:46:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2022-11-03T15:46:00Z'
    labels:
      cluster.x-k8s.io/provider: cluster-api
      control-plane: controller-manager
    name: capi-controller-manager-6b8f7d9c45-zp6dl
    namespace: capi-system
    uid: 1e6acc5b-05f1-4f98-bd2f-90fdec7b9425
  spec:
    containers:
    - image: k8s.gcr.io/cluster-api/cluster-api-controller:v1.2.4
      name: manager
    nodeName: willow-md-0-58f4b6d97c-m2rql
  status:
    conditions:
    - lastTransitionTime: '2022-11-03T15:46:06Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2022-11-03T15:46:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: k8s.gcr.io/cluster-api/cluster-api-controller:v1.2.4
      name: manager
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: '2022-11-03T15:46:30Z'
    phase: Running
    startTime: '2022-11-03T15:46:00Z'
kind: List
metadata:
  resourceVersion: ''
