apiVersion: v1
items:
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-07-01T16:13:00Z'
  involvedObject:
    apiVersion: upgrade.cattle.io/v1
    kind: Plan
    name: server-plan
    namespace: system-upgrade
    uid: 15760fa8-d1c4-4eaa-869e-4e8e1a2739d0
  kind: Event
  lastTimestamp: '2026-07-01T16:13:00Z'
  message: Plan is valid
  metadata:
    creationTimestamp: '2026-07-01T16:13:00Z'
    name: server-plan.179c0a9c1439f4a7
    namespace: system-upgrade
    uid: 9a6ee5c3-c4c1-4ac6-b2dc-3a60002ca082
  reason: Validated
  source:
    component: system-upgrade-controller
  type: Normal
- apiVersion: v1
  count: 101
  firstTimestamp: '2026-07-01T16:13:00Z'
  involvedObject:
    apiVersion: upgrade.cattle.io/v1
    kind: Plan
    name: server-plan
    namespace: system-upgrade
    uid: 15760fa8-d1c4-4eaa-869e-4e8e1a2739d0
  kind: Event
  lastTimestamp: '2026-07-01T16:57:36Z'
  message: 'Failed to resolve latest version from Spec.Channel: Get "https://update.k3s.io/v1-release/channels/v1.32": tls:
    failed to verify certificate: x509: certificate signed by unknown authority'
  metadata:
    creationTimestamp: '2026-07-01T16:13:00Z'
    name: server-plan.17481db7c6c8edda
    namespace: system-upgrade
    uid: 997ea174-2dab-458e-9e96-cf82a8d7a833
  reason: ResolveFailed
  source:
    component: system-upgrade-controller
  type: Warning
- apiVersion: v1
  count: 240
  firstTimestamp: '2026-07-01T11:58:00Z'
  involvedObject:
    apiVersion: v1
    kind: Node
    name: osprey-1
    uid: 4de14d5d-3692-4892-903a-956c9b04ba43
  kind: Event
  lastTimestamp: '2026-07-01T16:55:00Z'
  message: 'Nameserver limits were exceeded, some nameservers have been omitted, the applied nameserver line is: 192.0.2.1
    192.0.2.2 192.0.2.3'
  metadata:
    creationTimestamp: '2026-07-01T11:58:00Z'
    name: osprey-1.1709c36fc4973a8f
    namespace: default
    uid: aa79b055-801a-46e1-9ed4-e27ab54bdf4d
  reason: DNSConfigForming
  source:
    component: kubelet
  type: Warning
kind: List
metadata:
  resourceVersion: ''
