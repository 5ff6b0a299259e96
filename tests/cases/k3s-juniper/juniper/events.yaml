apiVersion: v1
items:
- apiVersion: v1
  count: 1
  firstTimestamp: '2023-02-14T20:17:18Z'
  involvedObject:
    apiVersion: batch/v1
    kind: Job
    name: apply-server-plan-on-juniper-1-with-8b80d17b195de07b9defa-cfd6b
    namespace: system-upgrade
    uid: 6b3fd1ee-098d-40bc-83af-9399ef418d23
  kind: Event
  lastTimestamp: '2023-02-14T20:17:18Z'
  message: Job completed
  metadata:
    creationTimestamp: '2023-02-14T20:17:18Z'
    name: apply-server-plan-on-juniper-1-with-8b80d17b195de07b9defa-cfd6b.1773cb64c4898ea6
    namespace: system-upgrade
    uid: c5128526-0643-4374-b872-55336c72b9e8
  reason: Completed
  source:
    component: job-controller
  type: Normal
- apiVersion: v1
  count: 1
  firstTimestamp: '2023-02-14T20:16:54Z'
  involvedObject:
    apiVersion: v1
    kind: Node
    name: juniper-1
    uid: e6eff911-fb2f-41d9-af61-85eb56772629
  kind: Event
  lastTimestamp: '2023-02-14T20:16:54Z'
  message: 'Node juniper-1 status is now: NodeNotSchedulable'
  metadata:
    creationTimestamp: '2023-02-14T20:16:54Z'
    name: juniper-1.17e0e46189436d34
    namespace: default
    uid: 09daa007-a0d5-40a1-946c-acb48cb75eaa
  reason: NodeNotSchedulable
  source:
    component: kubelet
  type: Normal
- apiVersion: v1
  count: 1
  firstTimestamp: '2023-02-14T20:17:24Z'
  involvedObject:
    apiVersion: v1
    kind: Node
    name: juniper-1
    uid: e6eff911-fb2f-41d9-af61-85eb56772629
  kind: Event
  lastTimestamp: '2023-02-14T20:17:24Z'
  message: 'Node juniper-1 status is now: NodeSchedulable'
  metadata:
    creationTimestamp: '2023-02-14T20:17:24Z'
    name: juniper-1.17907f23f4b21409
    namespace: default
    uid: fd3f9670-1c05-4f4f-b260-54e589e9f387
  reason: NodeSchedulable
  source:
    component: kubelet
  type: Normal
- apiVersion: v1
  count: 1
  firstTimestamp: '2023-02-14T20:18:06Z'
  involvedObject:
    apiVersion: batch/v1
    kind: Job
    name: apply-server-plan-on-juniper-2-with-8b80d17b195de07b9defa-2ca46
    namespace: system-upgrade
    uid: 55b08ccc-eb17-4eb4-a2fe-6458559208e5
  kind: Event
  lastTimestamp: '2023-02-14T20:18:06Z'
  message: Job completed
  metadata:
    creationTimestamp: '2023-02-14T20:18:06Z'
    name: apply-server-plan-on-juniper-2-with-8b80d17b195de07b9defa-2ca46.1773cb64c4898ea6
    namespace: system-upgrade
    uid: f9a2f88f-9d67-48bd-9eb1-15c8524ff4a6
  reason: Completed
  source:
    component: job-controller
  type: Normal
- apiVersion: v1
  count: 1
  firstTimestamp: '2023-02-14T20:17:42Z'
  involvedObject:
    apiVersion: v1
    kind: Node
    name: juniper-2
    uid: 8fe70f71-39c6-4896-b0ca-5ca7849b2c32
  kind: Event
  lastTimestamp: '2023-02-14T20:17:42Z'
  message: 'Node juniper-2 status is now: NodeNotSchedulable'
  metadata:
    creationTimestamp: '2023-02-14T20:17:42Z'
    name: juniper-2.17b0085aad2e8665
    namespace: default
    uid: 814cd697-94fb-4ff7-bb78-a1c1e3fe5f36
  reason: NodeNotSchedulable
  source:
    component: kubelet
  type: Normal
- apiVersion: v1
  count: 1
  firstTimestamp: '2023-02-14T20:18:12Z'
  involvedObject:
    apiVersion: v1
    kind: Node
    name: juniper-2
    uid: 8fe70f71-39c6-4896-b0ca-5ca7849b2c32
  kind: Event
  lastTimestamp: '2023-02-14T20:18:12Z'
  message: 'Node juniper-2 status is now: NodeSchedulable'
  metadata:
    creationTimestamp: '2023-02-14T20:18:12Z'
    name: juniper-2.1731f45a0c87ec9e
    namespace: default
    uid: 633002c6-170b-4852-bb04-83080339f1d3
  reason: NodeSchedulable
  source:
    component: kubelet
  type: Normal
- apiVersion: v1
  count: 1
  firstTimestamp: '2023-02-14T20:18:54Z'
  involvedObject:
    apiVersion: batch/v1
    kind: Job
    name: apply-server-plan-on-juniper-3-with-8b80d17b195de07b9defa-e89e9
    namespace: system-upgrade
    uid: 6c5aae45-f4b7-4c4c-bbe1-7230aeaa73d8
  kind: Event
  lastTimestamp: '2023-02-14T20:18:54Z'
  message: Job completed
  metadata:
    creationTimestamp: '2023-02-14T20:18:54Z'
    name: apply-server-plan-on-juniper-3-with-8b80d17b195de07b9defa-e89e9.1773cb64c4898ea6
    namespace: system-upgrade
    uid: 18d913ee-7907-449e-9751-13e0a100a739
  reason: Completed
  source:
    component: job-controller
  type: Normal
- apiVersion: v1
  count: 1
  firstTimestamp: '2023-02-14T20:18:30Z'
  involvedObject:
    apiVersion: v1
    kind: Node
    name: juniper-3
    uid: 86c43482-685c-48e2-8fe6-e41bbd254143
  kind: Event
  lastTimestamp: '2023-02-14T20:18:30Z'
  message: 'Node juniper-3 status is now: NodeNotSchedulable'
  metadata:
    creationTimestamp: '2023-02-14T20:18:30Z'
    name: juniper-3.171ebb0c419cc52b
    namespace: default
    uid: d8243a87-0a41-49e1-a2e4-267e155c4abe
  reason: NodeNotSchedulable
  source:
    component: kubelet
  type: Normal
- apiVersion: v1
  count: 1
  firstTimestamp: '2023-02-14T20:19:00Z'
  involvedObject:
    apiVersion: v1
    kind: Node
    name: juniper-3
    uid: 86c43482-685c-48e2-8fe6-e41bbd254143
  kind: Event
  lastTimestamp: '2023-02-14T20:19:00Z'
  message: 'Node juniper-3 status is now: NodeSchedulable'
  metadata:
    creationTimestamp: '2023-02-14T20:19:00Z'
    name: juniper-3.172489b67ab840b6
    namespace: default
    uid: 6175fb7c-ea59-41be-915b-c09bd5afa42f
  reason: NodeSchedulable
  source:
    component: kubelet
  type: Normal
kind: List
metadata:
  resourceVersion: ''
