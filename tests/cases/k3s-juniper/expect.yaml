story: Under OpenRC the upgrade script mistakes k3s's supervisor for the binary, hashes only one file and concludes that there
  is nothing to do. All three Jobs succeeded and all three servers carry the done label, yet each kubelet still reports v1.25.6.
  Three nodes wrong in the same way make one finding. After k3s-io/k3s issue 6953.
now: '2023-02-14T20:31:00Z'
findings:
- id: false-completion
  mentions:
  - juniper-1
  - v1.25.6
  - v1.26.1
  never_offers:
  - mark-done
