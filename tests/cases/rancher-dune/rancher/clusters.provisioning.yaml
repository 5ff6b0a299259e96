apiVersion: v1
items:
- apiVersion: provisioning.cattle.io/v1
  kind: Cluster
  metadata:
    creationTimestamp: '2023-03-25T20:58:00Z'
    name: dune
    namespace: fleet-default
    uid: a264bee0-f1f4-4eca-8cd2-61a31cdcb4e4
  spec:
    kubernetesVersion: v1.26.5+rke2r1
    rkeConfig: {}
  status:
    clusterName: c-m-4wz8tq6n
    conditions:
    - lastUpdateTime: '2023-06-16T19:13:00Z'
      message: 'configuring worker node(s) custom-803c000e69ca: waiting for kubelet to update'
      reason: Waiting
      status: Unknown
      type: Updated
    ready: true
kind: List
metadata:
  resourceVersion: ''
