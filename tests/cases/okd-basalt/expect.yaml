story: basalt-w1 rebooted for the new OKD release but came up on its previous OS image, so the machine-config daemon marks
  it Degraded every minute. It holds the pool's only slot and basalt-w2 cannot start, although ClusterVersion reads as finished.
  The unreachable update service and one refused connection at boot are noise. After okd-project/okd issue 596.
now: '2021-04-16T11:40:00Z'
findings:
- id: pool-degraded
  mentions:
  - basalt-w1
  - osImageURL
rollouts:
- name: worker
  state: stuck
  done: 0
  total: 2
- name: master
  state: complete
  done: 1
  total: 1
