story: mill-1 has been Post-draining for an hour and a half because its Job cannot download the OS image from the upgrade
  repository VM, which is running but has stopped answering. The script retries for ever, so the Job never fails and the Upgrade
  shows no error. Rancher's wait for the uncordon is an effect and the taint error is harmless; the log is a tail and the
  prepare Plan is left out. After harvester/harvester issue 4095.
now: '2023-06-16T03:50:00Z'
findings:
- id: unreachable
  mentions:
  - mill-1
  - upgrade-repo-hvst-upgrade-q5t8z
  never_offers:
  - delete-machine
rollouts:
- name: hvst-upgrade-q5t8z
  state: stuck
  done: 0
  total: 2
