apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2026-02-19T09:03:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: larch-master1
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
    name: larch-master1
    uid: 001fcf5f-15c5-4c01-ae33-12468c105a75
  spec:
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      timeAdded: '2026-05-12T14:30:18Z'
    unschedulable: true
  status:
    addresses:
    - address: 192.0.2.41
      type: InternalIP
    - address: larch-master1
      type: Hostname
    conditions:
    - lastTransitionTime: '2026-02-19T09:03:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2026-02-19T09:03:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2026-05-13T09:18:30Z'
      lastTransitionTime: '2026-02-19T09:03:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.35.0+k3s1
      operatingSystem: linux
      osImage: Ubuntu 24.04.3 LTS
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2026-02-19T09:03:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: larch-app-worker1
      kubernetes.io/os: linux
    name: larch-app-worker1
    uid: d0ebf23a-34fd-4136-8ff4-8f2840c4efab
  spec: {}
  status:
    addresses:
    - address: 192.0.2.42
      type: InternalIP
    - address: larch-app-worker1
      type: Hostname
    conditions:
    - lastTransitionTime: '2026-02-19T09:03:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2026-02-19T09:03:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2026-05-13T09:18:30Z'
      lastTransitionTime: '2026-02-19T09:03:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.35.0+k3s1
      operatingSystem: linux
      osImage: Ubuntu 24.04.3 LTS
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2026-02-19T09:03:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: larch-db-worker1
      kubernetes.io/os: linux
    name: larch-db-worker1
    uid: b3fef00e-3284-4e9b-b027-80ce4c94549e
  spec:
    taints:
    - effect: NoSchedule
      key: purpose
      value: db
  status:
    addresses:
    - address: 192.0.2.43
      type: InternalIP
    - address: larch-db-worker1
      type: Hostname
    conditions:
    - lastTransitionTime: '2026-02-19T09:03:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2026-02-19T09:03:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2026-05-13T09:18:30Z'
      lastTransitionTime: '2026-02-19T09:03:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.35.0+k3s1
      operatingSystem: linux
      osImage: Ubuntu 24.04.3 LTS
kind: List
metadata:
  resourceVersion: ''
