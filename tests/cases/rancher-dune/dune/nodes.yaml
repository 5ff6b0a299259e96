apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      cluster.x-k8s.io/cluster-name: dune
      cluster.x-k8s.io/cluster-namespace: fleet-default
      cluster.x-k8s.io/machine: custom-4d4b5ea1a59c
    creationTimestamp: '2023-03-25T20:58:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: dune-cp1
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
      plan.upgrade.cattle.io/system-agent-upgrader: 0ab366b69d7f4e75264d99d54302658e8d34e3bb62371961e5c6f801
    name: dune-cp1
    uid: 8e463e46-7cea-423b-9243-52701b8a0de1
  spec: {}
  status:
    addresses:
    - address: 192.0.2.111
      type: InternalIP
    - address: dune-cp1
      type: Hostname
    conditions:
    - lastTransitionTime: '2023-06-16T19:04:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2023-06-16T19:04:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2023-06-16T21:13:30Z'
      lastTransitionTime: '2023-06-16T19:04:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.26.5+rke2r1
      operatingSystem: linux
      osImage: Ubuntu 22.04.2 LTS
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      cluster.x-k8s.io/cluster-name: dune
      cluster.x-k8s.io/cluster-namespace: fleet-default
      cluster.x-k8s.io/machine: custom-48a296be663c
    creationTimestamp: '2023-03-25T20:58:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: dune-lin1
      kubernetes.io/os: linux
      plan.upgrade.cattle.io/system-agent-upgrader: 0ab366b69d7f4e75264d99d54302658e8d34e3bb62371961e5c6f801
    name: dune-lin1
    uid: d28c70cb-d3d4-4485-937c-3a43d999bc55
  spec: {}
  status:
    addresses:
    - address: 192.0.2.112
      type: InternalIP
    - address: dune-lin1
      type: Hostname
    conditions:
    - lastTransitionTime: '2023-06-16T19:09:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2023-06-16T19:09:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2023-06-16T21:13:30Z'
      lastTransitionTime: '2023-06-16T19:09:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.26.5+rke2r1
      operatingSystem: linux
      osImage: Ubuntu 22.04.2 LTS
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      cluster.x-k8s.io/cluster-name: dune
      cluster.x-k8s.io/cluster-namespace: fleet-default
      cluster.x-k8s.io/machine: custom-803c000e69ca
    creationTimestamp: '2023-03-25T20:58:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: dune-win1
      kubernetes.io/os: windows
      node.kubernetes.io/windows-build: 10.0.17763
    name: dune-win1
    uid: c9a57867-b0fc-41e7-b953-d85d4635e288
  spec: {}
  status:
    addresses:
    - address: 192.0.2.113
      type: InternalIP
    - address: dune-win1
      type: Hostname
    conditions:
    - lastTransitionTime: '2023-06-16T19:13:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2023-06-16T19:13:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2023-06-16T21:13:30Z'
      lastTransitionTime: '2023-06-16T19:13:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kernelVersion: 10.0.17763.4377
      kubeletVersion: v1.25.10
      operatingSystem: windows
      osImage: Windows Server 2019 Datacenter
kind: List
metadata:
  resourceVersion: ''
