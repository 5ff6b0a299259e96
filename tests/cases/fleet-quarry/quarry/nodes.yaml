apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2024-07-18T10:53:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: quarry-1
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
    name: quarry-1
    uid: 0c9c8007-50e8-4688-841d-8b675a0322eb
  spec: {}
  status:
    addresses:
    - address: 192.0.2.61
      type: InternalIP
    - address: quarry-1
      type: Hostname
    conditions:
    - lastTransitionTime: '2024-07-18T10:54:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2024-07-18T10:54:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2024-07-18T14:03:30Z'
      lastTransitionTime: '2024-07-18T10:54:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.30.2+k3s2
      operatingSystem: linux
      osImage: SUSE Linux Enterprise Micro for Rancher 5.5
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2024-07-18T10:53:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: quarry-2
      kubernetes.io/os: linux
    name: quarry-2
    uid: 8afd8db2-ec29-4b85-b673-92b427c07ee7
  spec: {}
  status:
    addresses:
    - address: 192.0.2.62
      type: InternalIP
    - address: quarry-2
      type: Hostname
    conditions:
    - lastTransitionTime: '2024-07-18T10:54:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2024-07-18T10:54:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2024-07-18T14:03:30Z'
      lastTransitionTime: '2024-07-18T10:54:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.30.2+k3s2
      operatingSystem: linux
      osImage: SUSE Linux Enterprise Micro for Rancher 5.5
kind: List
metadata:
  resourceVersion: ''
