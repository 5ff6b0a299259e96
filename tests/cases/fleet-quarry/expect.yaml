story: An Elemental OS upgrade was aimed at cluster quarry 52 minutes ago and no node has moved. Fleet cannot install the
  Bundle that carries the Plan, because the downstream cluster has no Plan CRD; the agent itself checks in normally. No Plan
  or Job exists anywhere, and other Rancher Bundles are left out. After rancher/elemental-operator issue 798.
now: '2024-07-18T14:05:00Z'
findings:
- id: bundle-error
  mentions:
  - mos-summer
  - no matches for kind
  never_offers:
  - delete-plan
