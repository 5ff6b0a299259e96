apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-05-13T07:45:00Z'
    labels:
      upgrade.cattle.io/controller: system-upgrade-controller
    name: system-upgrade-controller-pnshps9fhh-xltbr
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: system-upgrade-controller-pnshps9fhh
      uid: 33ccda29-063f-4769-99b9-8f38127fb1a1
    uid: ccfd379b-a4b2-4638-9fc3-06d346bb2149
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: node-role.kubernetes.io/control-plane
              operator: Exists
            - key: kubernetes.io/os
              operator: In
              values:
              - linux
    containers:
    - image: rancher/system-upgrade-controller:v0.18.0
      name: system-upgrade-controller
    tolerations:
    - key: CriticalAddonsOnly
      operator: Exists
    - effect: NoSchedule
      key: node-role.kubernetes.io/control-plane
      operator: Exists
    - effect: NoExecute
      key: node-role.kubernetes.io/etcd
      operator: Exists
  status:
    conditions:
    - lastTransitionTime: '2026-05-13T07:45:00Z'
      message: '0/3 nodes are available: 1 node(s) didn''t match Pod''s node affinity/selector, 1 node(s) had untolerated
        taint(s), 1 node(s) were unschedulable. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption
        is not helpful for scheduling.'
      reason: Unschedulable
      status: 'False'
      type: PodScheduled
    phase: Pending
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-05-10T14:40:00Z'
    labels:
      app: report-export
    name: report-export-6d9c7b8f54-q2x8n
    namespace: analytics
    uid: 2da2dd91-5728-4c68-abc8-987ebdb82932
  spec:
    containers:
    - image: registry.example.com/analytics/export:2.4
      name: export
    nodeName: larch-app-worker1
  status:
    conditions:
    - lastTransitionTime: '2026-05-10T14:40:06Z'
      reason: ContainersNotReady
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-05-10T14:40:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: registry.example.com/analytics/export:2.4
      name: export
      ready: false
      restartCount: 0
      state:
        waiting:
          message: Back-off pulling image "registry.example.com/analytics/export:2.4"
          reason: ImagePullBackOff
    phase: Pending
    startTime: '2026-05-10T14:40:00Z'
kind: List
metadata:
  resourceVersion: ''
