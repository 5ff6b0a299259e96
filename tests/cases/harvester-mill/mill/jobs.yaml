apiVersion: v1
items:
- apiVersion: batch/v1
  kind: Job
  metadata:
    creationTimestamp: '2023-06-16T02:10:00Z'
    labels:
      harvesterhci.io/node: mill-1
      harvesterhci.io/upgrade: hvst-upgrade-q5t8z
      harvesterhci.io/upgradeComponent: node
      harvesterhci.io/upgradeJobType: pre-drain
    name: hvst-upgrade-q5t8z-pre-drain-mill-1
    namespace: harvester-system
    ownerReferences:
    - apiVersion: harvesterhci.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Upgrade
      name: hvst-upgrade-q5t8z
      uid: 8f4d15e3-770f-4d83-bc12-fb6e025bbce6
    uid: 0df32ebd-8c6e-427c-ad4a-939926ba0536
  spec:
    backoffLimit: 6
    completions: 1
    parallelism: 1
    template:
      spec:
        containers:
        - args:
          - pre-drain
          command:
          - do_upgrade_node.sh
          image: rancher/harvester-upgrade:v1.2.0-rc2
          name: apply
        restartPolicy: Never
  status:
    completionTime: '2023-06-16T02:13:30Z'
    conditions:
    - lastTransitionTime: '2023-06-16T02:13:30Z'
      status: 'True'
      type: Complete
    startTime: '2023-06-16T02:10:00Z'
    succeeded: 1
- apiVersion: batch/v1
  kind: Job
  metadata:
    creationTimestamp: '2023-06-16T02:22:00Z'
    labels:
      harvesterhci.io/node: mill-1
      harvesterhci.io/upgrade: hvst-upgrade-q5t8z
      harvesterhci.io/upgradeComponent: node
      harvesterhci.io/upgradeJobType: post-drain
    name: hvst-upgrade-q5t8z-post-drain-mill-1
    namespace: harvester-system
    ownerReferences:
    - apiVersion: harvesterhci.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Upgrade
      name: hvst-upgrade-q5t8z
      uid: 8f4d15e3-770f-4d83-bc12-fb6e025bbce6
    uid: 4460c511-732b-4a6e-820b-b3a4a1d8f538
  spec:
    backoffLimit: 6
    completions: 1
    parallelism: 1
    template:
      spec:
        containers:
        - args:
          - post-drain
          command:
          - do_upgrade_node.sh
          image: rancher/harvester-upgrade:v1.2.0-rc2
          name: apply
        restartPolicy: Never
  status:
    active: 1
    ready: 1
    startTime: '2023-06-16T02:22:00Z'
kind: List
metadata:
  resourceVersion: ''
