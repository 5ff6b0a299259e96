apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2024-04-26T13:48:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: rancher-1
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
    name: rancher-1
    uid: 8495ab65-4b8a-4ba3-88df-a397d4d88ee3
  spec: {}
  status:
    addresses:
    - address: 192.0.2.60
      type: InternalIP
    - address: rancher-1
      type: Hostname
    conditions:
    - lastTransitionTime: '2024-04-26T13:48:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2024-04-26T13:48:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2024-07-18T14:03:30Z'
      lastTransitionTime: '2024-04-26T13:48:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.28.11+k3s2
      operatingSystem: linux
      osImage: Ubuntu 22.04.4 LTS
kind: List
metadata:
  resourceVersion: ''
