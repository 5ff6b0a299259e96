apiVersion: v1
items:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineDeployment
  metadata:
    annotations:
      machinedeployment.clusters.x-k8s.io/revision: '2'
    creationTimestamp: '2022-08-12T18:08:00Z'
    generation: 2
    labels:
      cluster.x-k8s.io/cluster-name: willow
      cluster.x-k8s.io/deployment-name: willow-md-0
    name: willow-md-0
    namespace: default
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Cluster
      name: willow
      uid: 35c41436-e0b8-476c-af73-e30c5ba6f17e
    uid: b3b58dbb-0ddc-4f70-b4de-5e1d14af2360
  spec:
    clusterName: willow
    replicas: 1
    selector:
      matchLabels:
        cluster.x-k8s.io/cluster-name: willow
        cluster.x-k8s.io/deployment-name: willow-md-0
    strategy:
      rollingUpdate:
        maxSurge: 1
        maxUnavailable: 0
      type: RollingUpdate
    template:
      metadata:
        labels:
          cluster.x-k8s.io/cluster-name: willow
          cluster.x-k8s.io/deployment-name: willow-md-0
      spec:
        clusterName: willow
        infrastructureRef:
          apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
          kind: VSphereMachineTemplate
          name: willow-md-v1-24-6
        version: v1.24.6
  status:
    availableReplicas: 2
    conditions:
    - lastTransitionTime: '2022-08-12T18:17:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2022-08-12T18:17:00Z'
      status: 'True'
      type: Available
    observedGeneration: 2
    phase: ScalingDown
    readyReplicas: 2
    replicas: 2
    updatedReplicas: 1
kind: List
metadata:
  resourceVersion: ''
