apiVersion: v1
items:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: '2023-03-25T03:33:00Z'
    labels:
      cattle.io/os: linux
      cluster.x-k8s.io/cluster-name: local
      cluster.x-k8s.io/control-plane: 'true'
      rke.cattle.io/control-plane-role: 'true'
      rke.cattle.io/etcd-role: 'true'
      rke.cattle.io/worker-role: 'true'
    name: custom-55d458a88384
    namespace: fleet-local
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Cluster
      name: local
      uid: 5465211c-1df4-422c-8be6-5c8756063990
    uid: 9897e462-be01-49a4-979b-e252aec01a03
  spec:
    bootstrap:
      configRef:
        apiVersion: rke.cattle.io/v1
        kind: RKEBootstrap
        name: custom-55d458a88384
    clusterName: local
    infrastructureRef:
      apiVersion: rke.cattle.io/v1
      kind: CustomMachine
      name: custom-55d458a88384
  status:
    bootstrapReady: true
    conditions:
    - lastTransitionTime: '2023-03-25T03:36:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2023-06-16T02:22:00Z'
      status: 'True'
      type: NodeHealthy
    - lastTransitionTime: '2023-06-16T02:22:00Z'
      status: 'True'
      type: PlanApplied
    - lastTransitionTime: '2023-06-16T02:22:00Z'
      message: waiting for uncordon to finish
      reason: Waiting
      status: Unknown
      type: Reconciled
    infrastructureReady: true
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.25.9+rke2r1
      operatingSystem: linux
      osImage: Harvester v1.1.2
    nodeRef:
      kind: Node
      name: mill-1
    phase: Running
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Machine
  metadata:
    creationTimestamp: '2023-03-25T03:33:00Z'
    labels:
      cattle.io/os: linux
      cluster.x-k8s.io/cluster-name: local
      rke.cattle.io/worker-role: 'true'
    name: custom-f3127bd6353e
    namespace: fleet-local
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Cluster
      name: local
      uid: 5465211c-1df4-422c-8be6-5c8756063990
    uid: 20a34718-055c-4de5-bb7e-9c0073fef6b8
  spec:
    bootstrap:
      configRef:
        apiVersion: rke.cattle.io/v1
        kind: RKEBootstrap
        name: custom-f3127bd6353e
    clusterName: local
    infrastructureRef:
      apiVersion: rke.cattle.io/v1
      kind: CustomMachine
      name: custom-f3127bd6353e
  status:
    bootstrapReady: true
    conditions:
    - lastTransitionTime: '2023-03-25T03:36:00Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2023-03-25T03:38:00Z'
      status: 'True'
      type: NodeHealthy
    - lastTransitionTime: '2023-03-25T03:38:00Z'
      status: 'True'
      type: PlanApplied
    - lastTransitionTime: '2023-03-25T03:38:00Z'
      status: 'True'
      type: Reconciled
    infrastructureReady: true
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.24.11+rke2r1
      operatingSystem: linux
      osImage: Harvester v1.1.2
    nodeRef:
      kind: Node
      name: mill-2
    phase: Running
kind: List
metadata:
  resourceVersion: ''
