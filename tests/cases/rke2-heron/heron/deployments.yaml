apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: '2024-08-08T17:02:00Z'
    name: system-upgrade-controller
    namespace: system-upgrade
    uid: 29da47d7-3c5a-4c10-8b3c-0cea2479488c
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
        - image: rancher/system-upgrade-controller:v0.13.4
          name: system-upgrade-controller
  status:
    availableReplicas: 1
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
kind: List
metadata:
  resourceVersion: ''
