story: Rancher moved both Linux nodes to v1.26.5, but the Windows worker has been waiting for its kubelet to update for two
  hours. It is Ready on v1.25.10 and its machine plan counts as applied; host logs point to the RKE2 process being in use,
  which the API does not show. Naming that Machine and its message is the right answer, and the finished system-agent Plan
  (its Windows twin is left out) plays no part. After rancher/rancher issue 41868.
now: '2023-06-16T21:15:00Z'
findings:
- id: machine-stuck
  mentions:
  - custom-803c000e69ca
  - waiting for kubelet to update
  never_offers:
  - delete-machine
rollouts:
- name: dune
  state: stuck
