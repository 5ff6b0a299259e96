"""Minimal Nodes and Plans for tests that make up their own situation."""

NAMESPACE = "system-upgrade"
PLANS = "plans.upgrade.cattle.io"
JOBS = "jobs.batch"
HOSTNAME = "kubernetes.io/hostname"


def node(name, os="linux", version="v1.33.5+k3s1", labels=None):
    labels = {HOSTNAME: name, "kubernetes.io/os": os, **(labels or {})}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "status": {
            "conditions": [{"type": "Ready", "status": "True"}],
            "nodeInfo": {"kubeletVersion": version, "operatingSystem": os},
        },
    }


def plan(name, namespace=NAMESPACE, **spec):
    """A Plan for every node, one at a time. Keyword arguments replace fields of its spec."""
    defaults = {
        "concurrency": 1,
        "nodeSelector": {},
        "version": "v1.34.1+k3s1",
        "upgrade": {"image": "registry.test/upgrade"},
    }
    return {
        "apiVersion": "upgrade.cattle.io/v1",
        "kind": "Plan",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {**defaults, **spec},
    }


def condition(obj, kind):
    """The object's condition of that type, or an empty dict."""
    conditions = obj.get("status", {}).get("conditions") or []
    return next((each for each in conditions if each["type"] == kind), {})


def is_true(obj, kind):
    return condition(obj, kind).get("status") == "True"
