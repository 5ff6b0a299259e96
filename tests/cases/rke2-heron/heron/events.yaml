apiVersion: v1
items:
- apiVersion: v1
  count: 1
  firstTimestamp: '2024-08-08T17:41:00Z'
  involvedObject:
    apiVersion: batch/v1
    kind: Job
    name: apply-rke2-server-on-heron-s1-with-73e1ce7ec3babb3fcb2b5b-11d90
    namespace: system-upgrade
    uid: f08d7e90-fc49-4b7a-8ca3-139c106a8c1f
  kind: Event
  lastTimestamp: '2024-08-08T17:41:00Z'
  message: 'Created pod: apply-rke2-server-on-heron-s1-with-73e1ce7ec3babb3fcb2b5b-z5x99'
  metadata:
    creationTimestamp: '2024-08-08T17:41:00Z'
    name: apply-rke2-server-on-heron-s1-with-73e1ce7ec3babb3fcb2b5b-11d90.17eadbd8835774c1
    namespace: system-upgrade
    uid: fde26302-6a69-4cf7-846c-edd0ae49422c
  reason: SuccessfulCreate
  source:
    component: job-controller
  type: Normal
- apiVersion: v1
  count: 1
  firstTimestamp: '2024-08-08T17:41:06Z'
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: apply-rke2-server-on-heron-s1-with-73e1ce7ec3babb3fcb2b5b-z5x99
    namespace: system-upgrade
    uid: ddc72904-a522-4e11-a16a-7381e57439b3
  kind: Event
  lastTimestamp: '2024-08-08T17:41:06Z'
  message: Started container upgrade
  metadata:
    creationTimestamp: '2024-08-08T17:41:06Z'
    name: apply-rke2-server-on-heron-s1-with-73e1ce7ec3babb3fcb2b5b-z5x99.17209a075820160f
    namespace: system-upgrade
    uid: 60fe4ad2-c6f1-4fe0-a059-623c74a29f19
  reason: Started
  source:
    component: kubelet
  type: Normal
kind: List
metadata:
  resourceVersion: ''
