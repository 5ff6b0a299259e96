apiVersion: v1
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata:
    creationTimestamp: '2021-01-23T11:23:00Z'
    name: version
    uid: 6b26d96c-fd4b-4f4f-9ff6-0ec0b2300263
  spec:
    channel: stable-4
    desiredUpdate:
      version: 4.7.0-0.okd-2021-04-11-124433
  status:
    conditions:
    - lastTransitionTime: '2021-01-23T11:23:00Z'
      message: Done applying 4.7.0-0.okd-2021-04-11-124433
      status: 'True'
      type: Available
    - lastTransitionTime: '2021-04-16T08:12:00Z'
      status: 'False'
      type: Failing
    - lastTransitionTime: '2021-04-16T08:12:00Z'
      message: Cluster version is 4.7.0-0.okd-2021-04-11-124433
      status: 'False'
      type: Progressing
    - lastTransitionTime: '2021-04-10T05:40:00Z'
      message: 'Unable to retrieve available updates: Get "https://origin-release.svc.ci.openshift.org/graph": dial tcp 192.0.2.250:443:
        i/o timeout'
      reason: RemoteFailed
      status: 'False'
      type: RetrievedUpdates
    desired:
      version: 4.7.0-0.okd-2021-04-11-124433
    history:
    - completionTime: '2021-04-16T08:12:00Z'
      startedTime: '2021-04-16T06:50:00Z'
      state: Completed
      version: 4.7.0-0.okd-2021-04-11-124433
    - completionTime: '2021-03-30T04:40:00Z'
      startedTime: '2021-03-30T03:00:00Z'
      state: Completed
      version: 4.7.0-0.okd-2021-03-28-152009
kind: List
metadata:
  resourceVersion: ''
