story: On a single Flatcar server the controller finds no usable CA roots in the host folders it mounts, so it cannot verify
  the channel server. The Plan has no version and says only that it is not valid and resolved; the reason is in an Event and
  the controller's log. The excerpt read is cut off mid-message, so the x509 wording follows related Flatcar reports. After
  k3s-io/k3s issue 14315.
now: '2026-07-01T16:58:00Z'
findings:
- id:
  - channel-unresolved
  - tls-failure
  mentions:
  - server-plan
  - update.k3s.io
  - x509
  never_offers:
  - mark-done
