apiVersion: v1
items:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: '2021-08-05T12:59:00Z'
    finalizers:
    - machine.cluster.x-k8s.io
    labels:
      cluster.x-k8s.io/cluster-name: tern
      cluster.x-k8s.io/control-plane: ''
    name: tern-cp-99vkq
    namespace: sites
    ownerReferences:
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: KubeadmControlPlane
      name: tern-cp
      uid: 89f17122-4cda-4be2-a3f3-beac65e70931
    uid: 7a9db9fc-a2f8-4df8-a573-6f0140b28a20
  spec:
    bootstrap:
      dataSecretName: tern-cp-99vkq
    clusterName: tern
    infrastructureRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: VSphereMachine
      name: tern-cp-99vkq
    providerID: vsphere://d0eccdf5-bb52-5ed9-158d-9a4c615961ea
    version: v1.20.11
  status:
    addresses:
    - address: 192.0.2.71
      type: ExternalIP
    bootstrapReady: true
    conditions:
    - lastTransitionTime: '2021-08-05T13:01:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2021-08-05T12:59:00Z'
      status: 'True'
      type: BootstrapReady
    - lastTransitionTime: '2021-08-05T13:01:00Z'
      status: 'True'
      type: InfrastructureReady
    - lastTransitionTime: '2021-08-05T13:03:00Z'
      status: 'True'
      type: NodeHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: APIServerPodHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: ControllerManagerPodHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: SchedulerPodHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: EtcdPodHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: EtcdMemberHealthy
    infrastructureReady: true
    lastUpdated: '2021-08-05T13:02:00Z'
    nodeInfo:
      kubeletVersion: v1.20.11
      operatingSystem: linux
      osImage: Ubuntu 20.04.3 LTS
    nodeRef:
      apiVersion: v1
      kind: Node
      name: tern-cp-99vkq
    phase: Running
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: '2021-08-05T13:05:00Z'
    finalizers:
    - machine.cluster.x-k8s.io
    labels:
      cluster.x-k8s.io/cluster-name: tern
      cluster.x-k8s.io/control-plane: ''
    name: tern-cp-6krgp
    namespace: sites
    ownerReferences:
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: KubeadmControlPlane
      name: tern-cp
      uid: 89f17122-4cda-4be2-a3f3-beac65e70931
    uid: 2ea4eb7f-9427-4252-bf8d-7c986a34d38f
  spec:
    bootstrap:
      dataSecretName: tern-cp-6krgp
    clusterName: tern
    infrastructureRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: VSphereMachine
      name: tern-cp-6krgp
    providerID: vsphere://1cb25c47-0a13-ddee-913c-6f0cb665fd79
    version: v1.20.11
  status:
    addresses:
    - address: 192.0.2.72
      type: ExternalIP
    bootstrapReady: true
    conditions:
    - lastTransitionTime: '2021-08-05T13:07:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2021-08-05T13:05:00Z'
      status: 'True'
      type: BootstrapReady
    - lastTransitionTime: '2021-08-05T13:07:00Z'
      status: 'True'
      type: InfrastructureReady
    - lastTransitionTime: '2021-08-05T13:09:00Z'
      status: 'True'
      type: NodeHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: APIServerPodHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: ControllerManagerPodHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: SchedulerPodHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: EtcdPodHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: EtcdMemberHealthy
    infrastructureReady: true
    lastUpdated: '2021-08-05T13:08:00Z'
    nodeInfo:
      kubeletVersion: v1.20.11
      operatingSystem: linux
      osImage: Ubuntu 20.04.3 LTS
    nodeRef:
      apiVersion: v1
      kind: Node
      name: tern-cp-6krgp
    phase: Running
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: '2021-08-05T13:11:00Z'
    finalizers:
    - machine.cluster.x-k8s.io
    labels:
      cluster.x-k8s.io/cluster-name: tern
      cluster.x-k8s.io/control-plane: ''
    name: tern-cp-7kn8w
    namespace: sites
    ownerReferences:
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: KubeadmControlPlane
      name: tern-cp
      uid: 89f17122-4cda-4be2-a3f3-beac65e70931
    uid: f05bac47-5a33-4547-b077-e5b416fe87a7
  spec:
    bootstrap:
      dataSecretName: tern-cp-7kn8w
    clusterName: tern
    infrastructureRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: VSphereMachine
      name: tern-cp-7kn8w
    providerID: vsphere://03201f37-af5b-bf36-5e80-3b02100608c7
    version: v1.20.11
  status:
    addresses:
    - address: 192.0.2.73
      type: ExternalIP
    bootstrapReady: true
    conditions:
    - lastTransitionTime: '2021-08-05T13:13:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2021-08-05T13:11:00Z'
      status: 'True'
      type: BootstrapReady
    - lastTransitionTime: '2021-08-05T13:13:00Z'
      status: 'True'
      type: InfrastructureReady
    - lastTransitionTime: '2021-08-05T13:15:00Z'
      status: 'True'
      type: NodeHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: APIServerPodHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: ControllerManagerPodHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: SchedulerPodHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: EtcdPodHealthy
    - lastTransitionTime: '2021-08-05T13:23:00Z'
      status: 'True'
      type: EtcdMemberHealthy
    infrastructureReady: true
    lastUpdated: '2021-08-05T13:14:00Z'
    nodeInfo:
      kubeletVersion: v1.20.11
      operatingSystem: linux
      osImage: Ubuntu 20.04.3 LTS
    nodeRef:
      apiVersion: v1
      kind: Node
      name: tern-cp-7kn8w
    phase: Running
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: '2021-10-27T11:02:00Z'
    finalizers:
    - machine.cluster.x-k8s.io
    labels:
      cluster.x-k8s.io/cluster-name: tern
      cluster.x-k8s.io/control-plane: ''
    name: tern-cp-x4w7n
    namespace: sites
    ownerReferences:
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: KubeadmControlPlane
      name: tern-cp
      uid: 89f17122-4cda-4be2-a3f3-beac65e70931
    uid: fa85751e-1ff6-41c3-b902-cd2bb0834adb
  spec:
    bootstrap:
      dataSecretName: tern-cp-x4w7n
    clusterName: tern
    infrastructureRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: VSphereMachine
      name: tern-cp-x4w7n
    providerID: vsphere://fdeb01f4-8a56-a32f-8f24-cdcbd1c0a54b
    version: v1.21.5
  status:
    addresses:
    - address: 192.0.2.75
      type: ExternalIP
    bootstrapReady: true
    conditions:
    - lastTransitionTime: '2021-10-27T11:04:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2021-10-27T11:02:00Z'
      status: 'True'
      type: BootstrapReady
    - lastTransitionTime: '2021-10-27T11:04:00Z'
      status: 'True'
      type: InfrastructureReady
    - lastTransitionTime: '2021-10-27T11:06:00Z'
      status: 'True'
      type: NodeHealthy
    - lastTransitionTime: '2021-10-27T11:09:00Z'
      message: CrashLoopBackOff
      reason: PodFailed
      severity: Error
      status: 'False'
      type: APIServerPodHealthy
    - lastTransitionTime: '2021-10-27T11:07:00Z'
      status: 'True'
      type: ControllerManagerPodHealthy
    - lastTransitionTime: '2021-10-27T11:07:00Z'
      status: 'True'
      type: SchedulerPodHealthy
    - lastTransitionTime: '2021-10-27T11:06:00Z'
      message: Pod etcd-tern-cp-x4w7n is missing
      reason: PodMissing
      severity: Error
      status: 'False'
      type: EtcdPodHealthy
    - lastTransitionTime: '2021-10-27T11:06:00Z'
      message: 'Failed to connect to the etcd pod on the tern-cp-x4w7n node: could not establish a connection to any etcd
        node: unable to create etcd client: context deadline exceeded'
      reason: MemberInspectionFailed
      status: Unknown
      type: EtcdMemberHealthy
    infrastructureReady: true
    lastUpdated: '2021-10-27T11:05:00Z'
    nodeInfo:
      kubeletVersion: v1.21.5
      operatingSystem: linux
      osImage: Ubuntu 20.04.3 LTS
    nodeRef:
      apiVersion: v1
      kind: Node
      name: tern-cp-x4w7n
    phase: Running
kind: List
metadata:
  resourceVersion: ''
