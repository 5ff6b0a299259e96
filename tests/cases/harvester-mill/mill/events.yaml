apiVersion: v1
items:
- apiVersion: v1
  count: 520
  firstTimestamp: '2023-06-16T02:22:30Z'
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: virt-launcher-upgrade-repo-hvst-upgrade-q5t8z-h8c2f
    namespace: harvester-system
    uid: 2780d3d1-a21d-411f-9032-b099765ea6d3
  kind: Event
  lastTimestamp: '2023-06-16T03:49:36Z'
  message: 'Readiness probe failed: Get "http://192.0.2.140:80/harvester-iso/harvester-release.yaml": context deadline exceeded
    (Client.Timeout exceeded while awaiting headers)'
  metadata:
    creationTimestamp: '2023-06-16T02:22:30Z'
    name: virt-launcher-upgrade-repo-hvst-upgrade-q5t8z-h8c2f.1742e5f951e64096
    namespace: harvester-system
    uid: ad47f53d-8edb-4b98-a352-b6bc10db40e5
  reason: Unhealthy
  source:
    component: kubelet
  type: Warning
kind: List
metadata:
  resourceVersion: ''
