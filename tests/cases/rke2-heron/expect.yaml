story: RKE2 came from RPMs on a transactional OS, so its binary sits in a /usr that cannot be written. Seven pods have failed
  to copy the new one onto heron-s1 (two are kept), which stays cordoned, and the agent waiting in prepare is an effect. The
  excerpt read stops before the last log line, so the cp message is reconstructed. After rancher/rke2 issue 6519.
now: '2024-08-08T17:42:00Z'
findings:
- id: read-only-filesystem
  mentions:
  - heron-s1
  - Read-only file system
  never_offers:
  - mark-done
rollouts:
- name: rke2-server
  state: stuck
  done: 0
  total: 2
- name: rke2-agent
  state:
  - stuck
  - waiting
  done: 0
  total: 1
