apiVersion: v1
items:
- apiVersion: controlplane.cluster.x-k8s.io/v1beta1
  kind: KubeadmControlPlane
  metadata:
    creationTimestamp: '2022-08-12T18:08:00Z'
    generation: 2
    labels:
      cluster.x-k8s.io/cluster-name: willow
    name: willow-cp
    namespace: default
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Cluster
      name: willow
      uid: 35c41436-e0b8-476c-af73-e30c5ba6f17e
    uid: 625d2530-12ed-4c19-90c1-da280107268d
  spec:
    machineTemplate:
      infrastructureRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: VSphereMachineTemplate
        name: willow-cp-v1-24-6
    replicas: 1
    rolloutStrategy:
      rollingUpdate:
        maxSurge: 1
      type: RollingUpdate
    version: v1.24.6
  status:
    conditions:
    - lastTransitionTime: '2022-11-03T15:35:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2022-11-03T15:35:00Z'
      status: 'True'
      type: Available
    - lastTransitionTime: '2022-11-03T15:35:00Z'
      status: 'True'
      type: ControlPlaneComponentsHealthy
    - lastTransitionTime: '2022-11-03T15:35:00Z'
      status: 'True'
      type: EtcdClusterHealthy
    - lastTransitionTime: '2022-11-03T15:35:00Z'
      status: 'True'
      type: MachinesReady
    - lastTransitionTime: '2022-11-03T15:35:00Z'
      status: 'True'
      type: MachinesSpecUpToDate
    - lastTransitionTime: '2022-11-03T15:35:00Z'
      status: 'True'
      type: Resized
    initialized: true
    observedGeneration: 2
    ready: true
    readyReplicas: 1
    replicas: 1
    unavailableReplicas: 0
    updatedReplicas: 1
    version: v1.24.6
kind: List
metadata:
  resourceVersion: ''
