apiVersion: v1
items:
- apiVersion: v1
  count: 76
  firstTimestamp: '2022-11-03T15:48:00Z'
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: ledger-api-5f7d8c6b9-4hxts
    namespace: ledger
    uid: 8000a8d3-8f12-417c-88dc-8642a9a56b08
  kind: Event
  lastTimestamp: '2022-11-03T18:23:30Z'
  message: 'error killing pod: failed to "KillPodSandbox" for "8000a8d3-8f12-417c-88dc-8642a9a56b08" with KillPodSandboxError:
    "rpc error: code = DeadlineExceeded desc = context deadline exceeded"'
  metadata:
    creationTimestamp: '2022-11-03T15:48:00Z'
    name: ledger-api-5f7d8c6b9-4hxts.17653be4eba1efe0
    namespace: ledger
    uid: b77f98e8-bc43-4d6d-ba1f-1793eef8b6fa
  reason: FailedKillPod
  source:
    component: kubelet
  type: Warning
- apiVersion: v1
  count: 76
  firstTimestamp: '2022-11-03T15:48:00Z'
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: ledger-cron-7b6c9d4f8-wn5jq
    namespace: ledger
    uid: b08221bf-07e5-40c3-9009-0b98bca97f79
  kind: Event
  lastTimestamp: '2022-11-03T18:23:30Z'
  message: 'error killing pod: failed to "KillPodSandbox" for "b08221bf-07e5-40c3-9009-0b98bca97f79" with KillPodSandboxError:
    "rpc error: code = DeadlineExceeded desc = context deadline exceeded"'
  metadata:
    creationTimestamp: '2022-11-03T15:48:00Z'
    name: ledger-cron-7b6c9d4f8-wn5jq.1741ff1d38fd064f
    namespace: ledger
    uid: 77daf2a6-511d-41e8-847f-39aa5acf3759
  reason: FailedKillPod
  source:
    component: kubelet
  type: Warning
kind: List
metadata:
  resourceVersion: ''
