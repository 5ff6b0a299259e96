apiVersion: v1
items:
- apiVersion: v1
  count: 470
  firstTimestamp: '2021-10-27T11:09:00Z'
  involvedObject:
    apiVersion: controlplane.cluster.x-k8s.io/v1beta1
    kind: KubeadmControlPlane
    name: tern-cp
    namespace: sites
    uid: 89f17122-4cda-4be2-a3f3-beac65e70931
  kind: Event
  lastTimestamp: '2021-10-27T13:09:42Z'
  message: 'Waiting for control plane to pass preflight checks to continue reconciliation: [machine tern-cp-x4w7n reports
    APIServerPodHealthy condition is false (Error, CrashLoopBackOff), machine tern-cp-x4w7n reports EtcdPodHealthy condition
    is false (Error, Pod etcd-tern-cp-x4w7n is missing), machine tern-cp-x4w7n reports EtcdMemberHealthy condition is unknown
    (Failed to connect to the etcd pod on the tern-cp-x4w7n node: could not establish a connection to any etcd node: unable
    to create etcd client: context deadline exceeded)]'
  metadata:
    creationTimestamp: '2021-10-27T11:09:00Z'
    name: tern-cp.17c357d30258af4b
    namespace: sites
    uid: 91235420-16c1-4588-b29a-8b69f3a6ef93
  reason: ControlPlaneUnhealthy
  source:
    component: kubeadm-control-plane-controller
  type: Warning
kind: List
metadata:
  resourceVersion: ''
