apiVersion: v1
items:
- apiVersion: provisioning.cattle.io/v1
  kind: Cluster
  metadata:
    creationTimestamp: '2023-03-25T03:33:00Z'
    name: local
    namespace: fleet-local
    uid: 566e5258-7b4f-4f98-8c74-96a593649b84
  spec:
    kubernetesVersion: v1.25.9+rke2r1
    rkeConfig: {}
  status:
    clusterName: local
    conditions:
    - lastUpdateTime: '2023-06-16T02:22:00Z'
      message: 'uncordoning bootstrap node(s) custom-55d458a88384: waiting for uncordon to finish'
      reason: Waiting
      status: Unknown
      type: Updated
    ready: true
kind: List
metadata:
  resourceVersion: ''
