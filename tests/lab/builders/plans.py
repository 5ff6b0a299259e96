"""Objects of the system-upgrade-controller, and the Fleet objects that deliver Plans."""

import base64
import gzip
import json

from . import core
from .core import LONG_AGO, NEW, ago, condition, make, merged

NAMESPACE = "system-upgrade"
HASH = "5f1c"
FLEET = "fleet.cattle.io/v1alpha1"
SYSTEM = {"windowsOptions": {"hostProcess": True, "runAsUserName": "NT AUTHORITY\\SYSTEM"}}
SERVERS = {"matchLabels": core.SERVER}
AGENTS = {"matchExpressions": [{"key": next(iter(core.SERVER)), "operator": "DoesNotExist"}]}


def plan(name="up", applying=(), moved=40, reason=None, message="", status=None, **spec):
    """Keyword arguments are merged into its spec. `status={}` makes one that nobody handled."""
    defaults = {"concurrency": 1, "nodeSelector": {}, "version": NEW}
    spec = merged({**defaults, "upgrade": {"image": "rancher/k3s-upgrade"}}, spec)
    if reason is None:
        reason = "SyncJob" if applying else "Complete"
    if status is None:
        status = {
            "latestVersion": spec.get("version", NEW),
            "latestHash": HASH,
            "applying": list(applying),
            "conditions": [condition("Complete", reason == "Complete", moved, reason, message)],
        }
    return make("Plan", f"{NAMESPACE}/{name}", age=moved, spec=spec, status=status)


def mark(plan_name="up", value=HASH):
    """The label of a node that is done."""
    return {f"plan.upgrade.cattle.io/{plan_name}": value}


def _labels(on, plan_name, value=HASH):
    names = {"upgrade.cattle.io/plan": plan_name, "upgrade.cattle.io/node": on}
    return {**names, **mark(plan_name, value)}


def job(on, age=10, outcome=None, of="up", hash_value=HASH, **more):
    key = f"{NAMESPACE}/apply-{of}-on-{on}"
    return core.job(key, age, outcome, labels=_labels(on, of, hash_value), **more)


def attempt(on, state, container="upgrade", of="up", age=10, number=1, exclusive=False, **more):
    """One of a Job's pods."""
    labels = {**_labels(on, of), "upgrade.cattle.io/exclusive": str(exclusive).lower()}
    key = f"{NAMESPACE}/apply-{of}-on-{on}-{number}"
    init = container != "upgrade"
    return core.pod(key, on, state, container, init, labels=labels, age=age, **more)


def unscheduled(on, message, age=10, **more):
    status = {"conditions": [condition("PodScheduled", False, age, "Unschedulable", message)]}
    return attempt(on, core.waiting(""), age=age, spec={"nodeName": None}, status=status, **more)


def failure(on, log, container="upgrade", of="up", **more):
    """A Job that has given up, and its last pod."""
    last = attempt(on, core.ended(1), container, of, log=log, **more)
    return [job(on, outcome="BackoffLimitExceeded", of=of, failed=3), last]


def controller(ready=True, version="v0.15.2", log=None):
    image = f"rancher/system-upgrade-controller:{version}"
    template = {"spec": {"containers": [{"name": "main", "image": image}]}}
    key = f"{NAMESPACE}/system-upgrade-controller"
    status = {"readyReplicas": int(ready)}
    deployment = make("Deployment", key, spec={"template": template}, status=status)
    return [deployment, core.pod(f"{key}-1", "s", image=image, log=log) if ready else []]


def plan_event(reason, message, of="up", **when):
    return core.event("Plan", f"{NAMESPACE}/{of}", reason, message, **when)


def definition(*upgrade_fields):
    """The CRD of Plans, whose spec.upgrade has an image and these fields."""
    upgrade = {"properties": {name: {} for name in ("image", *upgrade_fields)}}
    fields = {"concurrency": {}, "nodeSelector": {}, "version": {}, "upgrade": upgrade}
    schema = {"openAPIV3Schema": {"properties": {"spec": {"properties": fields}}}}
    spec = {"versions": [{"name": "v1", "schema": schema}]}
    api = "apiextensions.k8s.io/v1"
    return make("CustomResourceDefinition", "plans.upgrade.cattle.io", api, spec=spec)


def deployed(obj, by="upgrades"):
    marks = {"objectset.rio.cattle.io/id": f"default-{by}", "meta.helm.sh/release-name": by}
    return merged(obj, {"metadata": {"annotations": marks}})


def bundle(name="upgrades", state=None, age=60, holds=None, message="", modified=(), **spec):
    """A Bundle for the cluster prod, with `holds` as its packed content."""
    if holds:
        text = json.dumps({key: value for key, value in holds.items() if key != "status"})
        content = base64.b64encode(gzip.compress(text.encode())).decode()
        spec["resources"] = [{"name": "a.yaml", "encoding": "base64+gz", "content": content}]
    status = {"conditions": [condition("Ready", state is None, age)]}
    if state:
        entry = {"name": "fleet-default/prod", "bundleState": state, "message": message}
        status["summary"] = {"nonReadyResources": [{**entry, "modifiedStatus": list(modified)}]}
        status["display"] = {"state": state}
    spec["targets"] = [{"clusterName": "prod"}]
    return make("Bundle", f"fleet-default/{name}", FLEET, spec=spec, status=status)


def modification(kind="Plan", name="up", patch=None, **flags):
    entry = {"kind": kind, "namespace": NAMESPACE, "name": name, **flags}
    return {**entry, "patch": json.dumps(patch)} if patch else entry


def fleet_cluster(last_seen=LONG_AGO):
    status = {"agent": {"lastSeen": ago(last_seen)}}
    return make("Cluster", "fleet-default/prod", FLEET, status=status)
