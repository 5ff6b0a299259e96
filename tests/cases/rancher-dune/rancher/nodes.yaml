apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2023-03-25T20:58:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: rancher-1
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
    name: rancher-1
    uid: 19375f81-6255-4dd3-ab18-be8d3e517498
  spec: {}
  status:
    addresses:
    - address: 192.0.2.110
      type: InternalIP
    - address: rancher-1
      type: Hostname
    conditions:
    - lastTransitionTime: '2023-03-25T20:58:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2023-03-25T20:58:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2023-06-16T21:13:30Z'
      lastTransitionTime: '2023-03-25T20:58:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.26.4+k3s1
      operatingSystem: linux
      osImage: Ubuntu 22.04.2 LTS
kind: List
metadata:
  resourceVersion: ''
