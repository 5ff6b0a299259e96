apiVersion: v1
items:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: '2022-11-03T15:25:00Z'
    finalizers:
    - machine.cluster.x-k8s.io
    labels:
      cluster.x-k8s.io/cluster-name: willow
      cluster.x-k8s.io/control-plane: ''
    name: willow-cp-9fzcd
    namespace: default
    ownerReferences:
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: KubeadmControlPlane
      name: willow-cp
      uid: 625d2530-12ed-4c19-90c1-da280107268d
    uid: 13fa991f-d42d-4a87-9984-4faf592d8abb
  spec:
    bootstrap:
      dataSecretName: willow-cp-9fzcd
    clusterName: willow
    infrastructureRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: VSphereMachine
      name: willow-cp-9fzcd
    providerID: vsphere://5a3f62a3-561f-ac51-e8ce-793a5fad2566
    version: v1.24.6
  status:
    addresses:
    - address: 192.0.2.81
      type: ExternalIP
    bootstrapReady: true
    conditions:
    - lastTransitionTime: '2022-11-03T15:27:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2022-11-03T15:25:00Z'
      status: 'True'
      type: BootstrapReady
    - lastTransitionTime: '2022-11-03T15:27:00Z'
      status: 'True'
      type: InfrastructureReady
    - lastTransitionTime: '2022-11-03T15:29:00Z'
      status: 'True'
      type: NodeHealthy
    - lastTransitionTime: '2022-11-03T15:31:00Z'
      status: 'True'
      type: APIServerPodHealthy
    - lastTransitionTime: '2022-11-03T15:31:00Z'
      status: 'True'
      type: ControllerManagerPodHealthy
    - lastTransitionTime: '2022-11-03T15:31:00Z'
      status: 'True'
      type: SchedulerPodHealthy
    - lastTransitionTime: '2022-11-03T15:31:00Z'
      status: 'True'
      type: EtcdPodHealthy
    - lastTransitionTime: '2022-11-03T15:31:00Z'
      status: 'True'
      type: EtcdMemberHealthy
    infrastructureReady: true
    lastUpdated: '2022-11-03T15:28:00Z'
    nodeInfo:
      kubeletVersion: v1.24.6
      operatingSystem: linux
      osImage: Ubuntu 20.04.3 LTS
    nodeRef:
      apiVersion: v1
      kind: Node
      name: willow-cp-9fzcd
    phase: Running
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: '2022-08-12T18:08:00Z'
    deletionGracePeriodSeconds: 0
    deletionTimestamp: '2022-11-03T15:45:00Z'
    finalizers:
    - machine.cluster.x-k8s.io
    labels:
      cluster.x-k8s.io/cluster-name: willow
      cluster.x-k8s.io/deployment-name: willow-md-0
    name: willow-md-0-7c9d65f8b-k8vzp
    namespace: default
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: willow-md-0-7c9d65f8b
      uid: 5e5ee5b0-47ef-4585-adb8-e62d97bb2bb5
    uid: ebcc1eff-12dc-4bec-bba0-db37102ddbfb
  spec:
    bootstrap:
      dataSecretName: willow-md-0-7c9d65f8b-k8vzp
    clusterName: willow
    infrastructureRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: VSphereMachine
      name: willow-md-0-7c9d65f8b-k8vzp
    providerID: vsphere://bfec34af-121a-9ca6-2696-7ef9a05f9ae5
    version: v1.23.12
  status:
    addresses:
    - address: 192.0.2.82
      type: ExternalIP
    bootstrapReady: true
    conditions:
    - lastTransitionTime: '2022-08-12T18:10:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2022-08-12T18:08:00Z'
      status: 'True'
      type: BootstrapReady
    - lastTransitionTime: '2022-08-12T18:10:00Z'
      status: 'True'
      type: InfrastructureReady
    - lastTransitionTime: '2022-08-12T18:12:00Z'
      status: 'True'
      type: NodeHealthy
    - lastTransitionTime: '2022-11-03T15:45:00Z'
      status: 'True'
      type: PreDrainDeleteHookSucceeded
    - lastTransitionTime: '2022-11-03T15:45:00Z'
      message: Draining the node before deletion
      reason: Draining
      severity: Info
      status: 'False'
      type: DrainingSucceeded
    infrastructureReady: true
    lastUpdated: '2022-11-03T15:45:00Z'
    nodeInfo:
      kubeletVersion: v1.23.12
      operatingSystem: linux
      osImage: Ubuntu 20.04.3 LTS
    nodeRef:
      apiVersion: v1
      kind: Node
      name: willow-md-0-7c9d65f8b-k8vzp
    phase: Deleting
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: '2022-11-03T15:39:00Z'
    finalizers:
    - machine.cluster.x-k8s.io
    labels:
      cluster.x-k8s.io/cluster-name: willow
      cluster.x-k8s.io/deployment-name: willow-md-0
    name: willow-md-0-58f4b6d97c-m2rql
    namespace: default
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: MachineSet
      name: willow-md-0-58f4b6d97c
      uid: cfc6e367-fabe-4e1b-98c6-953b4e613967
    uid: 5844f2e3-faf2-4319-b711-98d40b5d23c0
  spec:
    bootstrap:
      dataSecretName: willow-md-0-58f4b6d97c-m2rql
    clusterName: willow
    infrastructureRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: VSphereMachine
      name: willow-md-0-58f4b6d97c-m2rql
    providerID: vsphere://b0a18dac-4d5d-b8b5-ed07-5778a5dfe3cd
    version: v1.24.6
  status:
    addresses:
    - address: 192.0.2.83
      type: ExternalIP
    bootstrapReady: true
    conditions:
    - lastTransitionTime: '2022-11-03T15:41:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2022-11-03T15:39:00Z'
      status: 'True'
      type: BootstrapReady
    - lastTransitionTime: '2022-11-03T15:41:00Z'
      status: 'True'
      type: InfrastructureReady
    - lastTransitionTime: '2022-11-03T15:43:00Z'
      status: 'True'
      type: NodeHealthy
    infrastructureReady: true
    lastUpdated: '2022-11-03T15:42:00Z'
    nodeInfo:
      kubeletVersion: v1.24.6
      operatingSystem: linux
      osImage: Ubuntu 20.04.3 LTS
    nodeRef:
      apiVersion: v1
      kind: Node
      name: willow-md-0-58f4b6d97c-m2rql
    phase: Running
kind: List
metadata:
  resourceVersion: ''
