apiVersion: v1
items:
- apiVersion: controlplane.cluster.x-k8s.io/v1beta1
  kind: KubeadmControlPlane
  metadata:
    creationTimestamp: '2021-08-05T12:53:00Z'
    generation: 2
    labels:
      cluster.x-k8s.io/cluster-name: tern
    name: tern-cp
    namespace: sites
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Cluster
      name: tern
      uid: c926933a-8b76-4a33-8711-317759b79d64
    uid: 89f17122-4cda-4be2-a3f3-beac65e70931
  spec:
    machineTemplate:
      infrastructureRef:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: VSphereMachineTemplate
        name: tern-cp-v1-21-5
    replicas: 3
    rolloutStrategy:
      rollingUpdate:
        maxSurge: 1
      type: RollingUpdate
    version: v1.21.5
  status:
    conditions:
    - lastTransitionTime: '2021-10-27T11:02:00Z'
      message: Rolling 3 replicas with outdated spec (1 replicas up to date)
      reason: RollingUpdateInProgress
      severity: Warning
      status: 'False'
      type: Ready
    - lastTransitionTime: '2021-08-05T12:58:00Z'
      status: 'True'
      type: Available
    - lastTransitionTime: '2021-08-05T12:53:00Z'
      status: 'True'
      type: CertificatesAvailable
    - lastTransitionTime: '2021-10-27T11:09:00Z'
      message: 'Following machines are reporting control plane errors: tern-cp-x4w7n'
      reason: ControlPlaneComponentsUnhealthy
      severity: Error
      status: 'False'
      type: ControlPlaneComponentsHealthy
    - lastTransitionTime: '2021-10-27T11:06:00Z'
      message: 'Following machines are reporting etcd member errors: tern-cp-x4w7n'
      reason: EtcdClusterUnhealthy
      severity: Error
      status: 'False'
      type: EtcdClusterHealthy
    - lastTransitionTime: '2021-10-27T11:04:00Z'
      status: 'True'
      type: MachinesReady
    - lastTransitionTime: '2021-10-27T11:02:00Z'
      message: Rolling 3 replicas with outdated spec (1 replicas up to date)
      reason: RollingUpdateInProgress
      severity: Warning
      status: 'False'
      type: MachinesSpecUpToDate
    - lastTransitionTime: '2021-10-27T11:02:00Z'
      message: Scaling down control plane to 3 replicas (actual 4)
      reason: ScalingDown
      severity: Warning
      status: 'False'
      type: Resized
    initialized: true
    observedGeneration: 2
    ready: true
    readyReplicas: 4
    replicas: 4
    unavailableReplicas: 0
    updatedReplicas: 1
    version: v1.20.11
kind: List
metadata:
  resourceVersion: ''
