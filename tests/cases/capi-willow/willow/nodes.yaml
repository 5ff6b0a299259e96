apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      cluster.x-k8s.io/cluster-name: willow
      cluster.x-k8s.io/cluster-namespace: default
      cluster.x-k8s.io/machine: willow-cp-9fzcd
    creationTimestamp: '2022-11-03T15:28:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: willow-cp-9fzcd
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
    name: willow-cp-9fzcd
    uid: 60646edd-5ca1-44fe-b91f-1fc70867317a
  spec: {}
  status:
    addresses:
    - address: 192.0.2.81
      type: InternalIP
    - address: willow-cp-9fzcd
      type: Hostname
    conditions:
    - lastTransitionTime: '2022-11-03T15:29:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2022-11-03T15:29:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2022-11-03T18:23:30Z'
      lastTransitionTime: '2022-11-03T15:29:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.24.6
      operatingSystem: linux
      osImage: Ubuntu 20.04.3 LTS
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      cluster.x-k8s.io/cluster-name: willow
      cluster.x-k8s.io/cluster-namespace: default
      cluster.x-k8s.io/machine: willow-md-0-7c9d65f8b-k8vzp
    creationTimestamp: '2022-08-12T18:08:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: willow-md-0-7c9d65f8b-k8vzp
      kubernetes.io/os: linux
    name: willow-md-0-7c9d65f8b-k8vzp
    uid: 0aa27ef5-26ec-4c94-9754-b0104fd30d49
  spec:
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      timeAdded: '2022-11-03T15:45:00Z'
    unschedulable: true
  status:
    addresses:
    - address: 192.0.2.82
      type: InternalIP
    - address: willow-md-0-7c9d65f8b-k8vzp
      type: Hostname
    conditions:
    - lastTransitionTime: '2022-11-03T14:35:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2022-11-03T14:35:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2022-11-03T18:23:30Z'
      lastTransitionTime: '2022-11-03T14:35:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.23.12
      operatingSystem: linux
      osImage: Ubuntu 20.04.3 LTS
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      cluster.x-k8s.io/cluster-name: willow
      cluster.x-k8s.io/cluster-namespace: default
      cluster.x-k8s.io/machine: willow-md-0-58f4b6d97c-m2rql
    creationTimestamp: '2022-11-03T15:42:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: willow-md-0-58f4b6d97c-m2rql
      kubernetes.io/os: linux
    name: willow-md-0-58f4b6d97c-m2rql
    uid: 7c5aa9b1-87f7-4c57-a5ae-a2628b5b76f5
  spec: {}
  status:
    addresses:
    - address: 192.0.2.83
      type: InternalIP
    - address: willow-md-0-58f4b6d97c-m2rql
      type: Hostname
    conditions:
    - lastTransitionTime: '2022-11-03T15:43:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2022-11-03T15:43:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2022-11-03T18:23:30Z'
      lastTransitionTime: '2022-11-03T15:43:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.24.6
      operatingSystem: linux
      osImage: Ubuntu 20.04.3 LTS
kind: List
metadata:
  resourceVersion: ''
