apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      machineconfiguration.openshift.io/currentConfig: rendered-master-2e7d2c03a9507ae265ecf5b5356885a5
      machineconfiguration.openshift.io/desiredConfig: rendered-master-2e7d2c03a9507ae265ecf5b5356885a5
      machineconfiguration.openshift.io/reason: ''
      machineconfiguration.openshift.io/state: Done
    creationTimestamp: '2021-01-23T11:23:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: basalt-m1
      kubernetes.io/os: linux
      node-role.kubernetes.io/master: ''
      node.openshift.io/os_id: fedora
    name: basalt-m1
    uid: fe0335ee-f3a7-46ea-8421-246700664f38
  spec: {}
  status:
    addresses:
    - address: 192.0.2.91
      type: InternalIP
    - address: basalt-m1
      type: Hostname
    conditions:
    - lastTransitionTime: '2021-04-16T08:05:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2021-04-16T08:05:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2021-04-16T11:38:30Z'
      lastTransitionTime: '2021-04-16T08:05:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.20.0+7d0a2b2-1058
      operatingSystem: linux
      osImage: Fedora CoreOS 33.20210328.3.0
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      machineconfiguration.openshift.io/currentConfig: rendered-worker-ca978112ca1bbdcafac231b39a23dc4d
      machineconfiguration.openshift.io/desiredConfig: rendered-worker-3e23e8160039594a33894f6564e1b134
      machineconfiguration.openshift.io/reason: 'unexpected on-disk state validating against rendered-worker-3e23e8160039594a33894f6564e1b134:
        expected target osImageURL "quay.io/openshift/okd-content@sha256:1b16b1df538ba12dc3f97edbb85caa7050d46c148134290feba80f8236c83db9",
        have "quay.io/openshift/okd-content@sha256:65c74c15a686187bb6bbf9958f494fc6b80068034a659a9ad44991b08c58f2d2"'
      machineconfiguration.openshift.io/state: Degraded
    creationTimestamp: '2021-01-23T11:23:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: basalt-w1
      kubernetes.io/os: linux
      node-role.kubernetes.io/worker: ''
      node.openshift.io/os_id: fedora
    name: basalt-w1
    uid: 94a8815f-894f-4a18-8d56-ab9ecf0e6641
  spec:
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      timeAdded: '2021-04-16T07:52:00Z'
    unschedulable: true
  status:
    addresses:
    - address: 192.0.2.92
      type: InternalIP
    - address: basalt-w1
      type: Hostname
    conditions:
    - lastTransitionTime: '2021-04-16T08:00:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2021-04-16T08:00:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2021-04-16T11:38:30Z'
      lastTransitionTime: '2021-04-16T08:00:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.20.0+5fbfd19-1046
      operatingSystem: linux
      osImage: Fedora CoreOS 33.20210314.3.0
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      machineconfiguration.openshift.io/currentConfig: rendered-worker-ca978112ca1bbdcafac231b39a23dc4d
      machineconfiguration.openshift.io/desiredConfig: rendered-worker-ca978112ca1bbdcafac231b39a23dc4d
      machineconfiguration.openshift.io/reason: ''
      machineconfiguration.openshift.io/state: Done
    creationTimestamp: '2021-01-23T11:23:00Z'
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: basalt-w2
      kubernetes.io/os: linux
      node-role.kubernetes.io/worker: ''
      node.openshift.io/os_id: fedora
    name: basalt-w2
    uid: 3b66f54d-3509-4594-bf1b-250e1564ca62
  spec: {}
  status:
    addresses:
    - address: 192.0.2.93
      type: InternalIP
    - address: basalt-w2
      type: Hostname
    conditions:
    - lastTransitionTime: '2021-01-23T11:23:00Z'
      message: kubelet has sufficient memory available
      reason: KubeletHasSufficientMemory
      status: 'False'
      type: MemoryPressure
    - lastTransitionTime: '2021-01-23T11:23:00Z'
      message: kubelet has no disk pressure
      reason: KubeletHasNoDiskPressure
      status: 'False'
      type: DiskPressure
    - lastHeartbeatTime: '2021-04-16T11:38:30Z'
      lastTransitionTime: '2021-01-23T11:23:00Z'
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
    nodeInfo:
      architecture: amd64
      kubeletVersion: v1.20.0+5fbfd19-1046
      operatingSystem: linux
      osImage: Fedora CoreOS 33.20210314.3.0
kind: List
metadata:
  resourceVersion: ''
