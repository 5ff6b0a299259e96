apiVersion: v1
items:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: '2023-03-25T20:58:00Z'
    labels:
      cattle.io/os: linux
      cluster.x-k8s.io/cluster-name: dune
      cluster.x-k8s.io/control-plane: 'true'
      rke.cattle.io/control-plane-role: 'true'
      rke.cattle.io/etcd-role: 'true'
      rke.cattle.io/worker-role: 'true'
    name: custom-4d4b5ea1a59c
    namespace: fleet-default
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Cluster
      name: dune
      uid: 0b4d56be-c31a-4a01-9db9-8860f9615c0e
    uid: fa96c9e9-c1ed-441a-87e9-cb3855575e86
  spec:
    bootstrap:
      configRef:
        apiVersion: rke.cattle.io/v1
        kind: RKEBootstrap
        name: custom-4d4b5ea1a59c
    clusterName: dune
    infrastructureRef:
      apiVersion: rke.cattle.io/v1
      kind: CustomMachine
      name: custom-4d4b5ea1a59c
  status:
    bootstrapReady: true
    conditions:
    - lastTransitionTime: '2023-03-25T21:01:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2023-06-16T19:05:00Z'
      status: 'True'
      type: NodeHealthy
    - lastTransitionTime: '2023-06-16T19:05:00Z'
      status: 'True'
      type: PlanApplied
    - lastTransitionTime: '2023-06-16T19:05:00Z'
      status: 'True'
      type: Reconciled
    infrastructureReady: true
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.26.5+rke2r1
      operatingSystem: linux
      osImage: Ubuntu 22.04.2 LTS
    nodeRef:
      kind: Node
      name: dune-cp1
    phase: Running
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: '2023-03-25T20:58:00Z'
    labels:
      cattle.io/os: linux
      cluster.x-k8s.io/cluster-name: dune
      rke.cattle.io/worker-role: 'true'
    name: custom-48a296be663c
    namespace: fleet-default
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Cluster
      name: dune
      uid: 0b4d56be-c31a-4a01-9db9-8860f9615c0e
    uid: 4d2da5f7-3112-42e4-9a82-d5d6169a443e
  spec:
    bootstrap:
      configRef:
        apiVersion: rke.cattle.io/v1
        kind: RKEBootstrap
        name: custom-48a296be663c
    clusterName: dune
    infrastructureRef:
      apiVersion: rke.cattle.io/v1
      kind: CustomMachine
      name: custom-48a296be663c
  status:
    bootstrapReady: true
    conditions:
    - lastTransitionTime: '2023-03-25T21:01:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2023-06-16T19:10:00Z'
      status: 'True'
      type: NodeHealthy
    - lastTransitionTime: '2023-06-16T19:10:00Z'
      status: 'True'
      type: PlanApplied
    - lastTransitionTime: '2023-06-16T19:10:00Z'
      status: 'True'
      type: Reconciled
    infrastructureReady: true
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.26.5+rke2r1
      operatingSystem: linux
      osImage: Ubuntu 22.04.2 LTS
    nodeRef:
      kind: Node
      name: dune-lin1
    phase: Running
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: '2023-03-25T20:58:00Z'
    labels:
      cattle.io/os: windows
      cluster.x-k8s.io/cluster-name: dune
      rke.cattle.io/worker-role: 'true'
    name: custom-803c000e69ca
    namespace: fleet-default
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Cluster
      name: dune
      uid: 0b4d56be-c31a-4a01-9db9-8860f9615c0e
    uid: 2e7cedaf-2806-4c74-9c6d-5601572793e9
  spec:
    bootstrap:
      configRef:
        apiVersion: rke.cattle.io/v1
        kind: RKEBootstrap
        name: custom-803c000e69ca
    clusterName: dune
    infrastructureRef:
      apiVersion: rke.cattle.io/v1
      kind: CustomMachine
      name: custom-803c000e69ca
  status:
    bootstrapReady: true
    conditions:
    - lastTransitionTime: '2023-03-25T21:01:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2023-06-16T19:13:00Z'
      status: 'True'
      type: NodeHealthy
    - lastTransitionTime: '2023-06-16T19:13:00Z'
      status: 'True'
      type: PlanApplied
    - lastTransitionTime: '2023-06-16T19:13:00Z'
      message: waiting for kubelet to update
      reason: Waiting
      status: Unknown
      type: Reconciled
    infrastructureReady: true
    nodeInfo:
      architecture: amd64
      kernelVersion: 10.0.17763.4377
      kubeletVersion: v1.25.10
      operatingSystem: windows
      osImage: Windows Server 2019 Datacenter
    nodeRef:
      kind: Node
      name: dune-win1
    phase: Running
kind: List
metadata:
  resourceVersion: ''
