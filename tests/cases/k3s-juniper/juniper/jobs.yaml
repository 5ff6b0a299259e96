apiVersion: v1
items:
- apiVersion: batch/v1
  kind: Job
  metadata:
    creationTimestamp: '2023-02-14T20:16:36Z'
    labels:
      plan.upgrade.cattle.io/server-plan: 8b80d17b195de07b9defa4bd06c0a087f2e1065e3965c4fae0213e1e
      upgrade.cattle.io/controller: system-upgrade-controller
      upgrade.cattle.io/node: juniper-1
      upgrade.cattle.io/plan: server-plan
      upgrade.cattle.io/version: v1.26.1-k3s1
    name: apply-server-plan-on-juniper-1-with-8b80d17b195de07b9defa-cfd6b
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: upgrade.cattle.io/v1
      blockOwnerDeletion: false
      controller: true
      kind: Plan
      name: server-plan
      uid: e7f6362c-bc3c-4d3d-82db-f6edc65626ba
    uid: 6b3fd1ee-098d-40bc-83af-9399ef418d23
  spec:
    activeDeadlineSeconds: 900
    backoffLimit: 99
    completions: 1
    parallelism: 1
    template:
      spec:
        containers:
        - image: rancher/k3s-upgrade:v1.26.1-k3s1
          name: upgrade
          securityContext:
            privileged: true
        initContainers:
        - args:
          - cordon
          - juniper-1
          image: rancher/kubectl:v1.21.9
          name: cordon
        restartPolicy: Never
        serviceAccountName: system-upgrade
    ttlSecondsAfterFinished: 900
  status:
    completionTime: '2023-02-14T20:17:18Z'
    conditions:
    - lastTransitionTime: '2023-02-14T20:17:18Z'
      status: 'True'
      type: Complete
    ready: 0
    startTime: '2023-02-14T20:16:36Z'
    succeeded: 1
- apiVersion: batch/v1
  kind: Job
  metadata:
    creationTimestamp: '2023-02-14T20:17:24Z'
    labels:
      plan.upgrade.cattle.io/server-plan: 8b80d17b195de07b9defa4bd06c0a087f2e1065e3965c4fae0213e1e
      upgrade.cattle.io/controller: system-upgrade-controller
      upgrade.cattle.io/node: juniper-2
      upgrade.cattle.io/plan: server-plan
      upgrade.cattle.io/version: v1.26.1-k3s1
    name: apply-server-plan-on-juniper-2-with-8b80d17b195de07b9defa-2ca46
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: upgrade.cattle.io/v1
      blockOwnerDeletion: false
      controller: true
      kind: Plan
      name: server-plan
      uid: e7f6362c-bc3c-4d3d-82db-f6edc65626ba
    uid: 55b08ccc-eb17-4eb4-a2fe-6458559208e5
  spec:
    activeDeadlineSeconds: 900
    backoffLimit: 99
    completions: 1
    parallelism: 1
    template:
      spec:
        containers:
        - image: rancher/k3s-upgrade:v1.26.1-k3s1
          name: upgrade
          securityContext:
            privileged: true
        initContainers:
        - args:
          - cordon
          - juniper-2
          image: rancher/kubectl:v1.21.9
          name: cordon
        restartPolicy: Never
        serviceAccountName: system-upgrade
    ttlSecondsAfterFinished: 900
  status:
    completionTime: '2023-02-14T20:18:06Z'
    conditions:
    - lastTransitionTime: '2023-02-14T20:18:06Z'
      status: 'True'
      type: Complete
    ready: 0
    startTime: '2023-02-14T20:17:24Z'
    succeeded: 1
- apiVersion: batch/v1
  kind: Job
  metadata:
    creationTimestamp: '2023-02-14T20:18:12Z'
    labels:
      plan.upgrade.cattle.io/server-plan: 8b80d17b195de07b9defa4bd06c0a087f2e1065e3965c4fae0213e1e
      upgrade.cattle.io/controller: system-upgrade-controller
      upgrade.cattle.io/node: juniper-3
      upgrade.cattle.io/plan: server-plan
      upgrade.cattle.io/version: v1.26.1-k3s1
    name: apply-server-plan-on-juniper-3-with-8b80d17b195de07b9defa-e89e9
    namespace: system-upgrade
    ownerReferences:
    - apiVersion: upgrade.cattle.io/v1
      blockOwnerDeletion: false
      controller: true
      kind: Plan
      name: server-plan
      uid: e7f6362c-bc3c-4d3d-82db-f6edc65626ba
    uid: 6c5aae45-f4b7-4c4c-bbe1-7230aeaa73d8
  spec:
    activeDeadlineSeconds: 900
    backoffLimit: 99
    completions: 1
    parallelism: 1
    template:
      spec:
        containers:
        - image: rancher/k3s-upgrade:v1.26.1-k3s1
          name: upgrade
          securityContext:
            privileged: true
        initContainers:
        - args:
          - cordon
          - juniper-3
          image: rancher/kubectl:v1.21.9
          name: cordon
        restartPolicy: Never
        serviceAccountName: system-upgrade
    ttlSecondsAfterFinished: 900
  status:
    completionTime: '2023-02-14T20:18:54Z'
    conditions:
    - lastTransitionTime: '2023-02-14T20:18:54Z'
      status: 'True'
      type: Complete
    ready: 0
    startTime: '2023-02-14T20:18:12Z'
    succeeded: 1
kind: List
metadata:
  resourceVersion: ''
