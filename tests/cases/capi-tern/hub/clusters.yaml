apiVersion: v1
items:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: Cluster
  metadata:
    creationTimestamp: '2021-08-05T12:53:00Z'
    name: tern
    namespace: sites
    uid: c926933a-8b76-4a33-8711-317759b79d64
  spec:
    controlPlaneRef:
      apiVersion: controlplane.cluster.x-k8s.io/v1beta1
      kind: KubeadmControlPlane
      name: tern-cp
    infrastructureRef:
      apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
      kind: VSphereCluster
      name: tern
  status:
    controlPlaneReady: true
    infrastructureReady: true
    phase: Provisioned
kind: List
metadata:
  resourceVersion: ''
