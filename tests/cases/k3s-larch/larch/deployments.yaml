apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: '2026-02-19T09:03:00Z'
    name: system-upgrade-controller
    namespace: system-upgrade
    uid: 2855d67c-7d6c-4ef2-970c-5cc458dcc0d3
  spec:
    replicas: 1
    selector:
      matchLabels:
        upgrade.cattle.io/controller: system-upgrade-controller
    template:
      metadata:
        labels:
          upgrade.cattle.io/controller: system-upgrade-controller
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: node-role.kubernetes.io/control-plane
                  operator: Exists
                - key: kubernetes.io/os
                  operator: In
                  values:
                  - linux
        containers:
        - image: rancher/system-upgrade-controller:v0.18.0
          name: system-upgrade-controller
        tolerations:
        - key: CriticalAddonsOnly
          operator: Exists
        - effect: NoSchedule
          key: node-role.kubernetes.io/control-plane
          operator: Exists
        - effect: NoExecute
          key: node-role.kubernetes.io/etcd
          operator: Exists
  status:
    conditions:
    - lastTransitionTime: '2026-05-13T07:45:00Z'
      message: Deployment does not have minimum availability.
      reason: MinimumReplicasUnavailable
      status: 'False'
      type: Available
    replicas: 1
    unavailableReplicas: 1
    updatedReplicas: 1
kind: List
metadata:
  resourceVersion: ''
