apiVersion: v1
items:
- apiVersion: rke.cattle.io/v1
  kind: RKEControlPlane
  metadata:
    creationTimestamp: '2023-03-25T20:58:00Z'
    labels:
      cluster.x-k8s.io/cluster-name: dune
    name: dune
    namespace: fleet-default
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Cluster
      name: dune
      uid: 0b4d56be-c31a-4a01-9db9-8860f9615c0e
    uid: c7fa7772-4068-4e3b-884f-e7ff9cc1b184
  spec:
    clusterName: dune
    kubernetesVersion: v1.26.5+rke2r1
    managementClusterName: c-m-4wz8tq6n
  status:
    agentConnected: true
    conditions:
    - lastUpdateTime: '2023-06-16T19:13:00Z'
      message: 'configuring worker node(s) custom-803c000e69ca: waiting for kubelet to update'
      reason: Waiting
      status: Unknown
      type: Ready
    - lastUpdateTime: '2023-06-16T19:13:00Z'
      message: RKEControlPlane has not been fully reconciled yet
      reason: Waiting
      status: Unknown
      type: Reconciled
    initialized: true
    ready: true
kind: List
metadata:
  resourceVersion: ''
