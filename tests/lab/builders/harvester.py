"""Objects of Harvester's two kinds of upgrade."""

from . import core
from .core import SERVER, ago, condition, make
from .plans import HASH, mark

NAME = "hvst-upgrade-a"
API = "harvesterhci.io/v1beta1"


def _states(nodes):
    return {name: {"state": state} for name, state in nodes.items()}


def upgrade(phase, age=20, name=NAME, message="", previous="v1.6.1", **nodes):
    """Keyword arguments give the state of each node."""
    outcome = {"Succeeded": True, "Failed": False}.get(phase, "Unknown")
    conditions = [condition("LogReady", False, age, "Disabled")]
    conditions.append(condition("Completed", outcome, age, message=message))
    status = {"conditions": conditions, "nodeStatuses": _states(nodes), "previousVersion": previous}
    labels = {"harvesterhci.io/upgradeState": phase}
    body = {"spec": {"version": "v1.8.1"}, "status": status if phase else {}}
    return make("Upgrade", f"harvester-system/{name}", API, labels, age=age, **body)


def upgrade_plan(phase, age=20, message="", **nodes):
    status = {"currentPhase": phase, "nodeUpgradeStatuses": _states(nodes)}
    status["phaseTransitionTimestamps"] = [{"phase": phase, "phaseTransitionTimestamp": ago(age)}]
    status["conditions"] = [condition("Progressing", phase != "Failed", age, message=message)]
    return make("UpgradePlan", NAME, f"management.{API}", spec={"version": "v1.8.1"}, status=status)


def hook(on, age, log, outcome=None):
    """The upgrade's Job for a node or, given "", for the cluster; with its pod."""
    labels = {"harvesterhci.io/upgrade": NAME, "harvesterhci.io/node": on}
    name = f"{NAME}-hook{on}"
    key = f"harvester-system/{name}"
    state = core.ended(1) if outcome else core.running(age)
    pod = core.pod(f"{key}-1", on, state, log=log, labels=labels, owner=("Job", name), age=age)
    return [core.job(key, age, outcome, labels=labels), pod]


def server(name, *steps, value=HASH, of=NAME, **more):
    """A control-plane node on which these skip Plans, "apply" and "remove", have run."""
    labels = dict(SERVER)
    for step in steps:
        labels.update(mark(f"{of}-skip-manifests-{step}", value))
    return core.node(name, labels=labels, **more)


def virtual_machine(on):
    conditions = [condition("LiveMigratable", False, reason="HostDeviceNotLiveMigratable")]
    status = {"phase": "Running", "nodeName": on, "conditions": conditions}
    return make("VirtualMachineInstance", "default/gpu", "kubevirt.io/v1", status=status)
