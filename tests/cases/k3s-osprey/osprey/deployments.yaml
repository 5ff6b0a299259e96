apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: '2026-07-01T16:11:00Z'
    name: system-upgrade-controller
    namespace: system-upgrade
    uid: 0f65587a-6074-4984-a8a0-1d4aa53ba428
  spec:
    replicas: 1
    selector:
      matchLabels:
        upgrade.cattle.io/controller: system-upgrade-controller
    template:
      metadata:
        labels:
          upgrade.cattle.io/controller: system-upgrade-controller
      spec:
        containers:
        - image: rancher/system-upgrade-controller:v0.19.2
          name: system-upgrade-controller
  status:
    availableReplicas: 1
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
kind: List
metadata:
  resourceVersion: ''
