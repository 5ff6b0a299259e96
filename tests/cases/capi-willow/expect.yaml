story: 'In a self-managed cluster the old worker was rebooted shortly before the upgrade and two of its pods never got past
  ContainerCreating. They accepted eviction but never go away, so each 20-second drain attempt has timed out for over two
  hours. No budget is involved: the exhausted one covers a pod on the new node, and the kubelet Events are an assumed detail.
  After kubernetes-sigs/cluster-api issue 7492.'
now: '2022-11-03T18:25:00Z'
findings:
- id: drain-blocked
  mentions:
  - willow-md-0-7c9d65f8b-k8vzp
  - ledger-
rollouts:
- name: willow-md-0
  state: stuck
  total: 1
- name: willow-cp
  state: complete
  done: 1
  total: 1
