apiVersion: v1
items:
- apiVersion: kubevirt.io/v1
  kind: VirtualMachineInstance
  metadata:
    creationTimestamp: '2023-06-16T01:02:00Z'
    labels:
      harvesterhci.io/upgrade: hvst-upgrade-q5t8z
      harvesterhci.io/upgradeComponent: repo
      kubevirt.io/nodeName: mill-2
    name: upgrade-repo-hvst-upgrade-q5t8z
    namespace: harvester-system
    uid: 86f97998-70c5-437e-9070-98992abb3031
  spec:
    evictionStrategy: LiveMigrate
  status:
    conditions:
    - lastTransitionTime: '2023-06-16T02:23:00Z'
      message: 'containers with unready status: [compute]'
      reason: ContainersNotReady
      status: 'False'
      type: Ready
    - status: 'True'
      type: LiveMigratable
    nodeName: mill-2
    phase: Running
kind: List
metadata:
  resourceVersion: ''
