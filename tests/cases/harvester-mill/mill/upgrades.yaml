apiVersion: v1
items:
- apiVersion: harvesterhci.io/v1beta1
  kind: Upgrade
  metadata:
    creationTimestamp: '2023-06-16T00:55:00Z'
    labels:
      harvesterhci.io/latestUpgrade: 'true'
      harvesterhci.io/upgradeState: UpgradingNodes
    name: hvst-upgrade-q5t8z
    namespace: harvester-system
    uid: 8f4d15e3-770f-4d83-bc12-fb6e025bbce6
  spec:
    logEnabled: false
    version: v1.2.0-rc2
  status:
    conditions:
    - lastUpdateTime: '2023-06-16T00:55:00Z'
      status: Unknown
      type: Completed
    - lastUpdateTime: '2023-06-16T00:55:00Z'
      message: Upgrade observability is administratively disabled
      reason: Disabled
      status: 'False'
      type: LogReady
    - lastUpdateTime: '2023-06-16T01:02:00Z'
      status: 'True'
      type: ImageReady
    - lastUpdateTime: '2023-06-16T01:05:00Z'
      status: 'True'
      type: RepoReady
    - lastUpdateTime: '2023-06-16T01:35:00Z'
      status: 'True'
      type: NodesPrepared
    - lastUpdateTime: '2023-06-16T02:09:00Z'
      status: 'True'
      type: SystemServicesUpgraded
    - lastUpdateTime: '2023-06-16T02:09:00Z'
      status: Unknown
      type: NodesUpgraded
    imageID: harvester-system/harvester-iso-7x2mn
    nodeStatuses:
      mill-1:
        state: Post-draining
      mill-2:
        state: Images preloaded
    previousVersion: v1.1.2
    repoInfo: "release:\n  harvester: v1.2.0-rc2\n  os: Harvester v1.2.0-rc2\n  kubernetes: v1.25.9+rke2r1\n"
kind: List
metadata:
  resourceVersion: ''
