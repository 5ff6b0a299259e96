apiVersion: v1
items:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata:
    creationTimestamp: '2021-01-23T11:23:00Z'
    generation: 9
    name: master
    uid: 82db9fb1-0b20-48c2-a9db-cb8198f8dc3a
  spec:
    configuration:
      name: rendered-master-2e7d2c03a9507ae265ecf5b5356885a5
    nodeSelector:
      matchLabels:
        node-role.kubernetes.io/master: ''
    paused: false
  status:
    conditions:
    - lastTransitionTime: '2021-01-23T11:23:00Z'
      status: 'False'
      type: RenderDegraded
    - lastTransitionTime: '2021-04-16T08:07:00Z'
      message: All nodes are updated with rendered-master-2e7d2c03a9507ae265ecf5b5356885a5
      status: 'True'
      type: Updated
    - lastTransitionTime: '2021-04-16T08:07:00Z'
      status: 'False'
      type: Updating
    - lastTransitionTime: '2021-01-23T11:23:00Z'
      status: 'False'
      type: NodeDegraded
    - lastTransitionTime: '2021-01-23T11:23:00Z'
      status: 'False'
      type: Degraded
    configuration:
      name: rendered-master-2e7d2c03a9507ae265ecf5b5356885a5
    degradedMachineCount: 0
    machineCount: 1
    observedGeneration: 9
    readyMachineCount: 1
    unavailableMachineCount: 0
    updatedMachineCount: 1
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata:
    creationTimestamp: '2021-01-23T11:23:00Z'
    generation: 9
    name: worker
    uid: 82240a02-d0d5-42c1-b75e-04d0ca021713
  spec:
    configuration:
      name: rendered-worker-3e23e8160039594a33894f6564e1b134
    nodeSelector:
      matchLabels:
        node-role.kubernetes.io/worker: ''
    paused: false
  status:
    conditions:
    - lastTransitionTime: '2021-01-23T11:23:00Z'
      status: 'False'
      type: RenderDegraded
    - lastTransitionTime: '2021-04-16T07:51:00Z'
      status: 'False'
      type: Updated
    - lastTransitionTime: '2021-04-16T07:51:00Z'
      message: All nodes are updating to rendered-worker-3e23e8160039594a33894f6564e1b134
      status: 'True'
      type: Updating
    - lastTransitionTime: '2021-04-16T08:01:00Z'
      message: 'Node basalt-w1 is reporting: "unexpected on-disk state validating against rendered-worker-3e23e8160039594a33894f6564e1b134:
        expected target osImageURL \"quay.io/openshift/okd-content@sha256:1b16b1df538ba12dc3f97edbb85caa7050d46c148134290feba80f8236c83db9\",
        have \"quay.io/openshift/okd-content@sha256:65c74c15a686187bb6bbf9958f494fc6b80068034a659a9ad44991b08c58f2d2\""'
      reason: 1 nodes are reporting degraded status on sync
      status: 'True'
      type: NodeDegraded
    - lastTransitionTime: '2021-04-16T08:01:00Z'
      status: 'True'
      type: Degraded
    configuration:
      name: rendered-worker-ca978112ca1bbdcafac231b39a23dc4d
    degradedMachineCount: 1
    machineCount: 2
    observedGeneration: 9
    readyMachineCount: 0
    unavailableMachineCount: 1
    updatedMachineCount: 0
kind: List
metadata:
  resourceVersion: ''
