apiVersion: v1
items:
- apiVersion: rke.cattle.io/v1
  kind: RKEControlPlane
  metadata:
    creationTimestamp: '2023-03-25T03:33:00Z'
    labels:
      cluster.x-k8s.io/cluster-name: local
    name: local
    namespace: fleet-local
    ownerReferences:
    - apiVersion: cluster.x-k8s.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Cluster
      name: local
      uid: 5465211c-1df4-422c-8be6-5c8756063990
    uid: 83628747-c498-43d9-a83b-ecec79a8b139
  spec:
    clusterName: local
    kubernetesVersion: v1.25.9+rke2r1
    managementClusterName: local
  status:
    agentConnected: true
    conditions:
    - lastUpdateTime: '2023-06-16T02:22:00Z'
      message: 'uncordoning bootstrap node(s) custom-55d458a88384: waiting for uncordon to finish'
      reason: Waiting
      status: Unknown
      type: Ready
    - lastUpdateTime: '2023-06-16T02:22:00Z'
      message: RKEControlPlane has not been fully reconciled yet
      reason: Waiting
      status: Unknown
      type: Reconciled
    initialized: true
    ready: true
kind: List
metadata:
  resourceVersion: ''
