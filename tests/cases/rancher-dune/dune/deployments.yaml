apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: '2023-03-25T20:58:00Z'
    name: system-upgrade-controller
    namespace: cattle-system
    uid: 7c8e3f18-7342-4619-a383-72161a920596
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
        - image: rancher/system-upgrade-controller:v0.11.0
          name: system-upgrade-controller
  status:
    availableReplicas: 1
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
kind: List
metadata:
  resourceVersion: ''
