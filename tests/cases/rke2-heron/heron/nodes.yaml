apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2024-05-17T17:25:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: heron-s1
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
    name: heron-s1
    uid: 4935d911-3ce6-43e1-920f-f6605764faae
  spec:
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      timeAdded: '2024-08-08T17:30:00Z'
    unschedulable: true
  status:
    addresses:
    - address: 192.0.2.11
      type: InternalIP
    - address: heron-s1
      type: Hostname
    conditions:
    - lastTransitionTime: '2024-05-17T17:25:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2024-05-17T17:25:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2024-08-08T17:40:30Z'
      lastTransitionTime: '2024-05-17T17:25:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.29.7+rke2r1
      operatingSystem: linux
      osImage: SUSE Linux Micro 6.0
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2024-05-17T17:25:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: heron-s2
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
    name: heron-s2
    uid: bac4864a-ff3a-4abe-852f-15be0c2d14d4
  spec: {}
  status:
    addresses:
    - address: 192.0.2.12
      type: InternalIP
    - address: heron-s2
      type: Hostname
    conditions:
    - lastTransitionTime: '2024-05-17T17:25:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2024-05-17T17:25:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2024-08-08T17:40:30Z'
      lastTransitionTime: '2024-05-17T17:25:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.29.7+rke2r1
      operatingSystem: linux
      osImage: SUSE Linux Micro 6.0
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2024-05-17T17:25:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: heron-a1
      kubernetes.io/os: linux
    name: heron-a1
    uid: f305d564-f93d-483b-808b-8160644ee9cf
  spec: {}
  status:
    addresses:
    - address: 192.0.2.21
      type: InternalIP
    - address: heron-a1
      type: Hostname
    conditions:
    - lastTransitionTime: '2024-05-17T17:25:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2024-05-17T17:25:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2024-08-08T17:40:30Z'
      lastTransitionTime: '2024-05-17T17:25:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.29.7+rke2r1
      operatingSystem: linux
      osImage: SUSE Linux Micro 6.0
kind: List
metadata:
  resourceVersion: ''
