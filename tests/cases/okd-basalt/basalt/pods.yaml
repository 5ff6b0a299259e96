apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2021-04-16T07:45:00Z'
    labels:
      k8s-app: machine-config-daemon
    name: machine-config-daemon-r6k9x
    namespace: openshift-machine-config-operator
    uid: ed5a362c-27c8-41af-9fa6-3e1e158451e3
  spec:
    containers:
    - image: quay.io/openshift/okd-content@sha256:18ac3e7343f016890c510e93f935261169d9e3f565436429830faf0934f4f8e4
      name: machine-config-daemon
    nodeName: basalt-w1
  status:
    conditions:
    - lastTransitionTime: '2021-04-16T07:45:06Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2021-04-16T07:45:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: quay.io/openshift/okd-content@sha256:18ac3e7343f016890c510e93f935261169d9e3f565436429830faf0934f4f8e4
      name: machine-config-daemon
      ready: true
      restartCount: 0
      state:
        running:
          startedAt: '2021-04-16T08:00:24Z'
    phase: Running
    startTime: '2021-04-16T07:45:00Z'
kind: List
metadata:
  resourceVersion: ''
