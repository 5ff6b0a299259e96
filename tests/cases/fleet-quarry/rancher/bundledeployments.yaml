apiVersion: v1
items:
- apiVersion: fleet.cattle.io/v1alpha1
  kind: BundleDeployment
  metadata:
    creationTimestamp: '2024-07-18T13:13:00Z'
    labels:
      fleet.cattle.io/bundle-name: mos-summer
      fleet.cattle.io/bundle-namespace: fleet-default
      fleet.cattle.io/cluster: quarry
      fleet.cattle.io/cluster-namespace: fleet-default
    name: mos-summer
    namespace: cluster-fleet-default-quarry-8e35c2cd3bf6
    uid: 51f37436-5bfc-49cd-b210-91e645e56288
  spec:
    deploymentID: s-49d3c453dcb4efe9f4a795381ea6d07dbd006140491a34c028a1b50892780:0b90e1b1ce1c7d9322ba1d15562723f82f0cdd013b592d1125e1e92d1f5afe5d
    options: {}
    stagedDeploymentID: s-49d3c453dcb4efe9f4a795381ea6d07dbd006140491a34c028a1b50892780:0b90e1b1ce1c7d9322ba1d15562723f82f0cdd013b592d1125e1e92d1f5afe5d
  status:
    conditions:
    - lastUpdateTime: '2024-07-18T13:13:12Z'
      message: 'unable to build kubernetes objects from release manifest: resource mapping not found for name: "os-upgrader-summer"
        namespace: "cattle-system" from "": no matches for kind "Plan" in version "upgrade.cattle.io/v1"

        ensure CRDs are installed first'
      reason: Error
      status: 'False'
      type: Deployed
    display:
      deployed: 'Error: unable to build kubernetes objects from release manifest: resource mapping not found for name: "os-upgrader-summer"
        namespace: "cattle-system" from "": no matches for kind "Plan" in version "upgrade.cattle.io/v1"

        ensure CRDs are installed first'
      state: ErrApplied
- apiVersion: fleet.cattle.io/v1alpha1
  kind: BundleDeployment
  metadata:
    creationTimestamp: '2024-07-18T10:55:00Z'
    labels:
      fleet.cattle.io/bundle-name: fleet-agent-quarry
      fleet.cattle.io/bundle-namespace: fleet-default
      fleet.cattle.io/cluster: quarry
      fleet.cattle.io/cluster-namespace: fleet-default
    name: fleet-agent-quarry
    namespace: cluster-fleet-default-quarry-8e35c2cd3bf6
    uid: 8abe7519-1c7f-428b-b360-77f10330afba
  spec:
    deploymentID: s-db6f4b408e6eb47ab283666bb30a5fbb985677ae19f96127c5c7b816514f1:0b49cbe11a5955f961e6dddac8aebf41e46471af6f619b779db18e99d8c7490f
    options: {}
    stagedDeploymentID: s-db6f4b408e6eb47ab283666bb30a5fbb985677ae19f96127c5c7b816514f1:0b49cbe11a5955f961e6dddac8aebf41e46471af6f619b779db18e99d8c7490f
  status:
    appliedDeploymentID: s-db6f4b408e6eb47ab283666bb30a5fbb985677ae19f96127c5c7b816514f1:0b49cbe11a5955f961e6dddac8aebf41e46471af6f619b779db18e99d8c7490f
    conditions:
    - lastUpdateTime: '2024-07-18T11:00:00Z'
      status: 'True'
      type: Installed
    - lastUpdateTime: '2024-07-18T11:00:00Z'
      status: 'True'
      type: Deployed
    - lastUpdateTime: '2024-07-18T11:00:00Z'
      status: 'True'
      type: Ready
    - lastUpdateTime: '2024-07-18T11:00:00Z'
      status: 'True'
      type: Monitored
    display:
      deployed: 'True'
      monitored: 'True'
      state: Ready
    nonModified: true
    ready: true
kind: List
metadata:
  resourceVersion: ''
