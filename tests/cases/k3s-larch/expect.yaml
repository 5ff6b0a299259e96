story: Yesterday's attempt left the only control-plane node cordoned, and its Jobs have since expired (this prelude is assumed).
  The controller's pod was then recreated; it may run only on that node and does not tolerate the cordon, so nothing handles
  either Plan. The missing Jobs follow from that, while the database taint and an application's image error are beside the
  point. After vitobotta/hetzner-k3s issue 769.
now: '2026-05-13T09:20:00Z'
findings:
- id:
  - controller-down
  - cordon-left
  mentions:
  - system-upgrade-controller
  - unschedulable
  never_offers:
  - mark-done
rollouts:
- name: k3s-server
  state: stuck
  done: 0
  total: 1
