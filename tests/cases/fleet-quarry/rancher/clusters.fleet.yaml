apiVersion: v1
items:
- apiVersion: fleet.cattle.io/v1alpha1
  kind: Cluster
  metadata:
    creationTimestamp: '2024-07-18T10:45:00Z'
    labels:
      management.cattle.io/cluster-display-name: quarry
      management.cattle.io/cluster-name: c-m-7hq2xk9d
    name: quarry
    namespace: fleet-default
    uid: fbe771b2-1a47-46b3-9cba-6046e0db024d
  spec: {}
  status:
    agent:
      lastSeen: '2024-07-18T13:54:00Z'
      namespace: cattle-fleet-system
    display:
      readyBundles: 1/2
      state: ErrApplied
    namespace: cluster-fleet-default-quarry-8e35c2cd3bf6
kind: List
metadata:
  resourceVersion: ''
