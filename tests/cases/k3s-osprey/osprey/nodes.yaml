apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2026-04-09T16:41:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: osprey-1
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
    name: osprey-1
    uid: 4de14d5d-3692-4892-903a-956c9b04ba43
  spec: {}
  status:
    addresses:
    - address: 192.0.2.51
      type: InternalIP
    - address: osprey-1
      type: Hostname
    conditions:
    - lastTransitionTime: '2026-04-09T16:41:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2026-04-09T16:41:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2026-07-01T16:56:30Z'
      lastTransitionTime: '2026-04-09T16:41:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kernelVersion: 6.12.93-flatcar
      kubeletVersion: v1.32.2+k3s1
      operatingSystem: linux
      osImage: Flatcar Container Linux by Kinvolk
kind: List
metadata:
  resourceVersion: ''
