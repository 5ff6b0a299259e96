apiVersion: v1
items:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Cluster
  metadata:
    creationTimestamp: '2023-03-25T20:58:00Z'
    name: dune
    namespace: fleet-default
    uid: 0b4d56be-c31a-4a01-9db9-8860f9615c0e
  spec:
    controlPlaneRef:
      apiVersion: rke.cattle.io/v1
      kind: RKEControlPlane
      name: dune
    infrastructureRef:
      apiVersion: rke.cattle.io/v1
      kind: RKECluster
      name: dune
  status:
    controlPlaneReady: true
    infrastructureReady: true
    phase: Provisioned
kind: List
metadata:
  resourceVersion: ''
