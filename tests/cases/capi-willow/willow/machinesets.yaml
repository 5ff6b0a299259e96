apiVersion: v1
items:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineSet
  metadata:
    annotations:
      machinedeployment.clusters.x-k8s.io/revision: '1'
    creationTimestamp: '2022-08-12T18:08:00Z'
    labels:
      cluster.x-k8s.io/cluster-name: willow
      cluster.x-k8s.io/deployment-name: willow-md-0
    name: willow-md-0-7c9d65f8b
    namespace: default
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: MachineDeployment
      name: willow-md-0
      uid: b3b58dbb-0ddc-4f70-b4de-5e1d14af2360
    uid: 5e5ee5b0-47ef-4585-adb8-e62d97bb2bb5
  spec:
    clusterName: willow
    replicas: 0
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
          name: willow-md-v1-23-12
        version: v1.23.12
  status:
    availableReplicas: 1
    readyReplicas: 1
    replicas: 1
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineSet
  metadata:
    annotations:
      machinedeployment.clusters.x-k8s.io/revision: '2'
    creationTimestamp: '2022-11-03T15:39:00Z'
    labels:
      cluster.x-k8s.io/cluster-name: willow
      cluster.x-k8s.io/deployment-name: willow-md-0
    name: willow-md-0-58f4b6d97c
    namespace: default
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: MachineDeployment
      name: willow-md-0
      uid: b3b58dbb-0ddc-4f70-b4de-5e1d14af2360
    uid: cfc6e367-fabe-4e1b-98c6-953b4e613967
  spec:
    clusterName: willow
    replicas: 1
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
    availableReplicas: 1
    readyReplicas: 1
    replicas: 1
kind: List
metadata:
  resourceVersion: ''
