apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: '2022-11-23T20:14:00Z'
    name: system-upgrade-controller
    namespace: system-upgrade
    uid: 3944892c-ba43-4e70-8308-de5fe80d9ce1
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
        - image: rancher/system-upgrade-controller:v0.10.0
          name: system-upgrade-controller
  status:
    availableReplicas: 1
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
kind: List
metadata:
  resourceVersion: ''
