apiVersion: v1
items:
- apiVersion: v1
  count: 19
  firstTimestamp: '2026-05-13T07:45:00Z'
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: system-upgrade-controller-pnshps9fhh-xltbr
    namespace: system-upgrade
    uid: ccfd379b-a4b2-4638-9fc3-06d346bb2149
  kind: Event
  lastTimestamp: '2026-05-13T09:16:00Z'
  message: '0/3 nodes are available: 1 node(s) didn''t match Pod''s node affinity/selector, 1 node(s) had untolerated taint(s),
    1 node(s) were unschedulable. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful
    for scheduling.'
  metadata:
    creationTimestamp: '2026-05-13T07:45:00Z'
    name: system-upgrade-controller-pnshps9fhh-xltbr.1708a6def3d6e994
    namespace: system-upgrade
    uid: d77559da-6948-4fc4-8082-1676ee1b4c1f
  reason: FailedScheduling
  source:
    component: default-scheduler
  type: Warning
- apiVersion: v1
  count: 17400
  firstTimestamp: '2026-05-10T14:41:00Z'
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: report-export-6d9c7b8f54-q2x8n
    namespace: analytics
    uid: 2da2dd91-5728-4c68-abc8-987ebdb82932
  kind: Event
  lastTimestamp: '2026-05-13T09:18:00Z'
  message: 'Error: ImagePullBackOff'
  metadata:
    creationTimestamp: '2026-05-10T14:41:00Z'
    name: report-export-6d9c7b8f54-q2x8n.17f050ecc77683b6
    namespace: analytics
    uid: 552f74e6-dcfc-4c79-bbdb-b41f7e93cb53
  reason: Failed
  source:
    component: kubelet
  type: Warning
kind: List
metadata:
  resourceVersion: ''
