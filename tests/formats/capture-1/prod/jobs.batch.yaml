---
apiVersion: batch/v1
kind: Job
metadata:
  name: job-a
  namespace: system-upgrade
  uid: dfa5e40a-e83e-4692-afba-b96161a782a8
  generation: 1
  creationTimestamp: "2026-12-25T10:51:22Z"
  labels:
    upgrade.cattle.io/node: a
    upgrade.cattle.io/plan: k3s
spec:
  parallelism: 1
  backoffLimit: 6
  template:
    spec:
      containers:
      - name: upgrade
        image: upgrade
status: {}
