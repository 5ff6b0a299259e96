apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-07-01T16:11:00Z'
    labels:
      upgrade.cattle.io/controller: system-upgrade-controller
    name: system-upgrade-controller-nmjjd6dj84-ldlzs
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: system-upgrade-controller-nmjjd6dj84
      uid: ce6c9481-34e2-4fd1-ac45-3efc20c6d613
    uid: a4f88c3c-e919-4966-8105-896fdce7684d
  spec:
    containers:
    - image: rancher/system-upgrade-controller:v0.19.2
      name: system-upgrade-controller
    nodeName: osprey-1
    volumes:
    - hostPath:
        path: /etc/ssl
        type: DirectoryOrCreate
      name: etc-ssl
    - hostPath:
        path: /etc/pki
        type: DirectoryOrCreate
      name: etc-pki
    - hostPath:
        path: /etc/ca-certificates
        type: DirectoryOrCreate
      name: etc-ca-certificates
  status:
    conditions:
    - lastTransitionTime: '2026-07-01T16:11:06Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-07-01T16:11:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: rancher/system-upgrade-controller:v0.19.2
      name: system-upgrade-controller
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: '2026-07-01T16:11:06Z'
    phase: Running
    startTime: '2026-07-01T16:11:00Z'
kind: List
metadata:
  resourceVersion: ''
