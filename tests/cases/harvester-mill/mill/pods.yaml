apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2023-06-16T02:22:00Z'
    labels:
      controller-uid: 4460c511-732b-4a6e-820b-b3a4a1d8f538
      harvesterhci.io/node: mill-1
      harvesterhci.io/upgrade: hvst-upgrade-q5t8z
      harvesterhci.io/upgradeComponent: node
      harvesterhci.io/upgradeJobType: post-drain
      job-name: hvst-upgrade-q5t8z-post-drain-mill-1
    name: hvst-upgrade-q5t8z-post-drain-mill-1-c662h
    namespace: harvester-system
    ownerReferences:
    - apiVersion: batch/v1
      blockOwnerDeletion: true
      controller: true
      kind: Job
      name: hvst-upgrade-q5t8z-post-drain-mill-1
      uid: 4460c511-732b-4a6e-820b-b3a4a1d8f538
    uid: cadc1c3f-539d-452c-9a64-b01e0710e68e
  spec:
    containers:
    - args:
      - post-drain
      command:
      - do_upgrade_node.sh
      image: rancher/harvester-upgrade:v1.2.0-rc2
      name: apply
    nodeName: mill-1
    restartPolicy: Never
  status:
    conditions:
    - lastTransitionTime: '2023-06-16T02:22:06Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2023-06-16T02:22:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: rancher/harvester-upgrade:v1.2.0-rc2
      name: apply
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: '2023-06-16T02:22:12Z'
    phase: Running
    startTime: '2023-06-16T02:22:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2023-06-16T02:11:00Z'
    labels:
      harvesterhci.io/upgrade: hvst-upgrade-q5t8z
      harvesterhci.io/upgradeComponent: repo
      kubevirt.io: virt-launcher
    name: virt-launcher-upgrade-repo-hvst-upgrade-q5t8z-h8c2f
    namespace: harvester-system
    ownerReferences:
    - apiVersion: kubevirt.io/v1
      blockOwnerDeletion: true
      controller: true
      kind: VirtualMachineInstance
      name: upgrade-repo-hvst-upgrade-q5t8z
      uid: 86f97998-70c5-437e-9070-98992abb3031
    uid: 2780d3d1-a21d-411f-9032-b099765ea6d3
  spec:
    containers:
    - image: registry.suse.com/suse/sles/15.4/virt-launcher:0.54.0-150400.3.10.4
      name: compute
    nodeName: mill-2
  status:
    conditions:
    - lastTransitionTime: '2023-06-16T02:23:00Z'
      reason: ContainersNotReady
      status: 'False'
      type: Ready
    - lastTransitionTime: '2023-06-16T02:11:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: registry.suse.com/suse/sles/15.4/virt-launcher:0.54.0-150400.3.10.4
      name: compute
      ready: false
      restartCount: 0
      state:
        running:
          startedAt: '2023-06-16T02:11:18Z'
    phase: Running
    startTime: '2023-06-16T02:11:00Z'
kind: List
metadata:
  resourceVersion: ''
