apiVersion: v1
items:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Cluster
  metadata:
    creationTimestamp: '2022-08-12T18:08:00Z'
    name: willow
    namespace: default
    uid: 35c41436-e0b8-476c-af73-e30c5ba6f17e
  spec:
    controlPlaneRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta1
      kind: KubeadmControlPlane
      name: willow-cp
    infrastructureRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: VSphereCluster
      name: willow
  status:
    controlPlaneReady: true
    infrastructureReady: true
    phase: Provisioned
kind: List
metadata:
  resourceVersion: ''
