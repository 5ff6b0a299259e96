story: A leftover, never-started etcd peer keeps the surge Machine from joining etcd, so its etcd pod never appears and its
  API server crash-loops. The Machine still reads Running and Ready, and the three old ones are healthy and must stay. Only
  the management cluster was collected and the stale peer shows only in etcdctl, so naming the new Machine and etcd is the
  right answer; the conditions are reconstructed. After kubernetes-sigs/cluster-api issue 5509.
now: '2021-10-27T13:10:00Z'
findings:
- id:
  - control-plane-unhealthy
  - preflight-held
  mentions:
  - tern-cp-x4w7n
  - etcd
rollouts:
- name: tern-cp
  state: stuck
  total: 3
