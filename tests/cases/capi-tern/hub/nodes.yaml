apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2021-08-05T12:53:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: hub-1
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
    name: hub-1
    uid: a4661777-a8ff-4a31-935f-074e76e7fa57
  spec: {}
  status:
    addresses:
    - address: 192.0.2.69
      type: InternalIP
    - address: hub-1
      type: Hostname
    conditions:
    - lastTransitionTime: '2021-08-05T12:53:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2021-08-05T12:53:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2021-10-27T13:08:30Z'
      lastTransitionTime: '2021-08-05T12:53:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.21.5
      operatingSystem: linux
      osImage: Ubuntu 20.04.3 LTS
kind: List
metadata:
  resourceVersion: ''
