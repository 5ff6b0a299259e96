apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2022-11-23T20:14:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: juniper-1
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
      plan.upgrade.cattle.io/server-plan: 8b80d17b195de07b9defa4bd06c0a087f2e1065e3965c4fae0213e1e
    name: juniper-1
    uid: e6eff911-fb2f-41d9-af61-85eb56772629
  spec: {}
  status:
    addresses:
    - address: 192.0.2.31
      type: InternalIP
    - address: juniper-1
      type: Hostname
    conditions:
    - lastTransitionTime: '2022-11-23T20:14:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2022-11-23T20:14:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2023-02-14T20:29:30Z'
      lastTransitionTime: '2022-11-23T20:14:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kernelVersion: 5.15.88-0-virt
      kubeletVersion: v1.25.6+k3s1
      operatingSystem: linux
      osImage: Alpine Linux v3.17
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2022-11-23T20:14:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: juniper-2
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
      plan.upgrade.cattle.io/server-plan: 8b80d17b195de07b9defa4bd06c0a087f2e1065e3965c4fae0213e1e
    name: juniper-2
    uid: 8fe70f71-39c6-4896-b0ca-5ca7849b2c32
  spec: {}
  status:
    addresses:
    - address: 192.0.2.32
      type: InternalIP
    - address: juniper-2
      type: Hostname
    conditions:
    - lastTransitionTime: '2022-11-23T20:14:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2022-11-23T20:14:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2023-02-14T20:29:30Z'
      lastTransitionTime: '2022-11-23T20:14:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kernelVersion: 5.15.88-0-virt
      kubeletVersion: v1.25.6+k3s1
      operatingSystem: linux
      osImage: Alpine Linux v3.17
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: '2022-11-23T20:14:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: juniper-3
      kubernetes.io/os: linux
      node-role.kubernetes.io/control-plane: 'true'
      plan.upgrade.cattle.io/server-plan: 8b80d17b195de07b9defa4bd06c0a087f2e1065e3965c4fae0213e1e
    name: juniper-3
    uid: 86c43482-685c-48e2-8fe6-e41bbd254143
  spec: {}
  status:
    addresses:
    - address: 192.0.2.33
      type: InternalIP
    - address: juniper-3
      type: Hostname
    conditions:
    - lastTransitionTime: '2022-11-23T20:14:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2022-11-23T20:14:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2023-02-14T20:29:30Z'
      lastTransitionTime: '2022-11-23T20:14:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kernelVersion: 5.15.88-0-virt
      kubeletVersion: v1.25.6+k3s1
      operatingSystem: linux
      osImage: Alpine Linux v3.17
kind: List
metadata:
  resourceVersion: ''
