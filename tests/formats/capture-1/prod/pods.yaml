---
apiVersion: v1
kind: Pod
metadata:
  name: pod-a
  namespace: system-upgrade
  uid: "92d19f09-98b9-4d77-ba92-063e230e8e8f"
  generation: 1
  creationTimestamp: "2026-12-25T10:51:22Z"
  labels:
    upgrade.cattle.io/node: a
    upgrade.cattle.io/plan: k3s
spec:
  nodeName: a
  securityContext: {}
  initContainers:
  - name: prepare
    image: upgrade
  containers:
  - name: upgrade
    image: upgrade
status:
  phase: Failed
  initContainerStatuses:
  - name: prepare
    restartCount: 0
    state:
      terminated:
        exitCode: 0
        startedAt: "2026-12-25T10:51:20Z"
        finishedAt: "2026-12-25T10:51:20Z"
    lastState: {}
  containerStatuses:
  - name: upgrade
    restartCount: 0
    state:
      terminated:
        exitCode: 1
        startedAt: "2026-12-25T10:51:22Z"
        finishedAt: "2026-12-25T10:51:22Z"
    lastState: {}
