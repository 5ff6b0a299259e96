apiVersion: v1
items:
- apiVersion: fleet.cattle.io/v1alpha1
  kind: Bundle
  metadata:
    creationTimestamp: '2024-07-18T13:13:00Z'
    generation: 1
    name: mos-summer
    namespace: fleet-default
    ownerReferences:
    - apiVersion: elemental.cattle.io/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: ManagedOSImage
      name: summer
      uid: a35c33ed-3ed0-412e-b057-5c68534da39b
    uid: 0bb9c2fa-eee8-4def-b322-aef3db9014bc
  spec:
    resources:
    - content: '{"kind":"ServiceAccount","apiVersion":"v1","metadata":{"name":"os-upgrader-summer","namespace":"cattle-system","creationTimestamp":null}}'
      name: ServiceAccount-cattle-system-os-upgrader-summer-0532c0550927.yaml
    - content: '{"kind":"Plan","apiVersion":"upgrade.cattle.io/v1","metadata":{"name":"os-upgrader-summer","namespace":"cattle-system","creationTimestamp":null},"spec":{"concurrency":1,"nodeSelector":{},"serviceAccountName":"os-upgrader-summer","version":"2.0.4","tolerations":[{"operator":"Exists"}],"cordon":true,"upgrade":{"image":"registry.suse.com/suse/sle-micro/5.5","command":["/usr/sbin/suc-upgrade"]}},"status":{}}'
      name: Plan-cattle-system-os-upgrader-summer-fa8ed0bdabdd.yaml
    targets:
    - clusterName: quarry
  status:
    conditions:
    - lastUpdateTime: '2024-07-18T13:13:12Z'
      message: 'ErrApplied(1) [Cluster fleet-default/quarry: unable to build kubernetes objects from release manifest: resource
        mapping not found for name: "os-upgrader-summer" namespace: "cattle-system" from "": no matches for kind "Plan" in
        version "upgrade.cattle.io/v1"

        ensure CRDs are installed first]'
      status: 'False'
      type: Ready
    display:
      readyClusters: 0/1
      state: ErrApplied
    maxUnavailable: 1
    observedGeneration: 1
    summary:
      desiredReady: 1
      errApplied: 1
      nonReadyResources:
      - bundleState: ErrApplied
        message: 'unable to build kubernetes objects from release manifest: resource mapping not found for name: "os-upgrader-summer"
          namespace: "cattle-system" from "": no matches for kind "Plan" in version "upgrade.cattle.io/v1"

          ensure CRDs are installed first'
        name: fleet-default/quarry
      ready: 0
    unavailable: 1
- apiVersion: fleet.cattle.io/v1alpha1
  kind: Bundle
  metadata:
    creationTimestamp: '2024-07-18T10:55:00Z'
    name: fleet-agent-quarry
    namespace: fleet-default
    uid: 641bb37a-d9e2-4ad3-b94b-6512552045ba
  spec:
    defaultNamespace: cattle-fleet-system
    targets:
    - clusterName: quarry
  status:
    conditions:
    - lastUpdateTime: '2024-07-18T11:00:00Z'
      status: 'True'
      type: Ready
    display:
      readyClusters: 1/1
    summary:
      desiredReady: 1
      ready: 1
kind: List
metadata:
  resourceVersion: ''
