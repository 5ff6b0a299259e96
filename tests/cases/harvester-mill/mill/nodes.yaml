apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      cluster.x-k8s.io/cluster-name: local
      cluster.x-k8s.io/cluster-namespace: fleet-local
      cluster.x-k8s.io/machine: custom-55d458a88384
    creationTimestamp: '2023-03-25T03:33:00Z'
    labels:
      harvesterhci.io/managed: 'true'
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: mill-1
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
    name: mill-1
    uid: a2b3f773-5dcd-4f48-b6c0-4fae34dbd7ae
  spec:
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      timeAdded: '2023-06-16T02:14:00Z'
    unschedulable: true
  status:
    addresses:
    - address: 192.0.2.101
      type: InternalIP
    - address: mill-1
      type: Hostname
    conditions:
    - lastTransitionTime: '2023-06-16T02:20:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2023-06-16T02:20:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2023-06-16T03:48:30Z'
      lastTransitionTime: '2023-06-16T02:20:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.25.9+rke2r1
      operatingSystem: linux
      osImage: Harvester v1.1.2
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      cluster.x-k8s.io/cluster-name: local
      cluster.x-k8s.io/cluster-namespace: fleet-local
      cluster.x-k8s.io/machine: custom-f3127bd6353e
    creationTimestamp: '2023-03-25T03:33:00Z'
    labels:
      harvesterhci.io/managed: 'true'
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: mill-2
      kubernetes.io/os: linux
    name: mill-2
    uid: 6ce05759-7466-485c-b1d6-47eba3f02216
  spec: {}
  status:
    addresses:
    - address: 192.0.2.102
      type: InternalIP
    - address: mill-2
      type: Hostname
    conditions:
    - lastTransitionTime: '2023-03-25T03:33:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2023-03-25T03:33:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2023-06-16T03:48:30Z'
      lastTransitionTime: '2023-03-25T03:33:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.24.11+rke2r1
      operatingSystem: linux
      osImage: Harvester v1.1.2
kind: List
metadata:
  resourceVersion: ''
