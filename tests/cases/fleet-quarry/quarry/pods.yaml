apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2024-07-18T10:59:00Z'
    labels:
      app: fleet-agent
    name: fleet-agent-0
    namespace: cattle-fleet-system
    uid: e6f9a04c-929f-4657-ad2f-7ebcc58f692a
  spec:
    containers:
    - image: rancher/fleet-agent:v0.10.0-rc.19
      name: fleet-agent
    nodeName: quarry-1
  status:
    conditions:
    - lastTransitionTime: '2024-07-18T10:59:06Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2024-07-18T10:59:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: rancher/fleet-agent:v0.10.0-rc.19
      name: fleet-agent
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: '2024-07-18T10:59:30Z'
    phase: Running
    startTime: '2024-07-18T10:59:00Z'
kind: List
metadata:
  resourceVersion: ''
