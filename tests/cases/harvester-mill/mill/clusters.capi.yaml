apiVersion: v1
items:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Cluster
  metadata:
    creationTimestamp: '2023-03-25T03:33:00Z'
    name: local
    namespace: fleet-local
    uid: 5465211c-1df4-422c-8be6-5c8756063990
  spec:
    controlPlaneRef:
      apiVersion: rke.cattle.io/v1
      kind: RKEControlPlane
      name: local
    infrastructureRef:
      apiVersion: rke.cattle.io/v1
      kind: RKECluster
      name: local
  status:
    controlPlaneReady: true
    infrastructureReady: true
    phase: Provisioned
kind: List
metadata:
  resourceVersion: ''
