"""Harvester's upgrades, and the .skip files that they place."""

from lab.builders import plans
from lab.builders.capi import machine, rke_control_plane
from lab.builders.core import condition, ended, guarded, merged, node, none
from lab.builders.harvester import API, NAME, hook, server, upgrade, upgrade_plan, virtual_machine
from lab.situations import Situations

situations = Situations()
raises, spares = situations.raises, situations.spares

NODES = [server("a"), server("b")]
APPLY, REMOVE = f"{NAME}-skip-manifests-apply", f"{NAME}-skip-manifests-remove"


def at(state, age=100, **more):
    return upgrade("UpgradingNodes", age, a=state, b="Images preloaded", **more)


def own_plan(name):
    return plans.plan(name, ["a"], upgrade={"image": "harvester-upgrade"})


FAILED = upgrade("Failed", message="Job has reached the specified backoff limit", a="Failed")
raises(
    "harvester-upgrade-failed",
    "an Upgrade",
    FAILED,
    hook("a", 30, "error: no such chart", "BackoffLimitExceeded"),
    says=["no such chart"],
    rollouts={NAME: "failed"},
)
raises(
    "harvester-upgrade-failed",
    "an UpgradePlan",
    upgrade_plan("Failed", message="skip-manifest apply plan job(s) failed"),
    says=["skip-manifest"],
)
raises(
    "disk-full",
    "fails the upgrade",
    FAILED,
    hook("a", 30, "tar: No space left on device", "BackoffLimitExceeded"),
    effects=["harvester-upgrade-failed"],
)
spares(
    "harvester-upgrade-failed",
    "logging is off",
    upgrade("PreparingRepo"),
    NODES,
    rollouts={NAME: ("progressing", 0, 2)},
)
spares(
    "harvester-upgrade-failed",
    "a later one has only just been made",
    FAILED,
    upgrade("", 0, "hvst-upgrade-b"),
)

raises(
    "drain-blocked",
    "a VM does not migrate",
    at("Pre-draining"),
    NODES,
    hook("a", 50, "Waiting for VM live-migration"),
    virtual_machine("a"),
    says=["default/gpu", "HostDevice"],
)
raises(
    "drain-blocked",
    "after the hook",
    at("Pre-drained"),
    server("a", cordoned=50),
    NODES[1],
    guarded("a"),
    says=["shop/db"],
)
spares(
    "drain-blocked",
    "VMs are migrating",
    at("Pre-draining"),
    NODES,
    hook("a", 9, "Waiting for VM live-migration"),
    virtual_machine("a"),
)
raises(
    "machine-stuck",
    "a volume is degraded",
    at("Pre-draining"),
    NODES,
    hook("a", 50, "Waiting for volume pvc-1 to be healthy"),
    virtual_machine("a"),
    says=["pvc-1"],
)
raises(
    "machine-stuck", "only the Upgrade was collected", at("Post-draining"), says=["Post-draining"]
)
raises(
    "machine-stuck", "an UpgradePlan's node", upgrade_plan("NodeUpgrading", 100, a="PostDraining")
)
spares(
    "machine-stuck",
    "only the Upgrade was collected, on its third node",
    upgrade("UpgradingNodes", 100, a="Succeeded", b="Succeeded", c="Pre-draining"),
)
spares(
    "machine-stuck",
    "paused by hand",
    at("Node-upgrade paused", 900),
    NODES,
    rollouts={NAME: "paused"},
)
raises(
    "node-not-ready",
    "after its reboot",
    at("Waiting Reboot"),
    server("a", cordoned=60, down=50),
    NODES[1],
)

UNCORDON = condition("Reconciled", "Unknown", 60, "Waiting", "waiting for uncordon to finish")
SAME_HOST = merged(machine("cp0", UNCORDON), {"status": {"nodeRef": {"name": "a"}}})
raises(
    "machine-stuck",
    "Rancher's Machine is the same host",
    at("Post-draining"),
    NODES,
    hook("a", 50, "Waiting for the new OS"),
    rke_control_plane(),
    SAME_HOST,
    says=['"nodes": ["a"]'],
    effects=["machine-stuck"],
)

SERVICES = [upgrade("UpgradingSystemServices", 100), hook("", 100, "Waiting for ManagedChart")]
DRIFT = plans.bundle(
    "mcc-harvester", "Modified", modified=[plans.modification("KubeVirt", patch={"spec": {"a": 1}})]
)
raises("job-stalled", "system services", SERVICES, says=["ManagedChart"])
raises(
    "bundle-modified",
    "stops the system services",
    SERVICES,
    DRIFT,
    effects=["job-stalled"],
    rollouts={NAME: "stuck"},
)
raises(
    "bundle-error",
    "stops the system services",
    SERVICES,
    plans.bundle("mcc-harvester", "ErrApplied", message="another operation is in progress"),
    rollouts={NAME: "stuck"},
)

# The table of verdicts on skip files, row by row.
PLACED = [server("a", "apply"), server("b", "apply")]
REMOVED = [server("a", "apply", "remove"), server("b", "apply", "remove")]
UNDER_WAY = at("Pre-draining", 10, previous="v1.8.0")
OVER = upgrade("Succeeded", 60)
spares("skip-files-left", "placed, as intended", UNDER_WAY, PLACED, node("worker"))
spares("skip-files-left", "removed", OVER, REMOVED, rollouts={NAME: ("complete", 2, 2)})
spares("skip-files-left", "the removal is about to start", upgrade("Succeeded", 1), PLACED)
raises(
    "skip-files-left",
    "never removed",
    OVER,
    PLACED,
    severity="warning",
    says=["a and b", "remove-skip-files"],
)
raises(
    "skip-files-left",
    "the Upgrade is deleted",
    none("Upgrade", API),
    PLACED[0],
    NODES[1],
    severity="warning",
)
raises(
    "skip-files-left",
    "after a failure",
    FAILED,
    PLACED,
    severity="warning",
    also=["harvester-upgrade-failed"],
)
spares(
    "skip-files-left",
    "a later upgrade removed them",
    upgrade("Failed", 900),
    upgrade("Succeeded", 60, f"{NAME}b"),
    merged(PLACED[0], server("a", "apply", "remove", of=f"{NAME}b")),
)
raises(
    "read-only-filesystem",
    "stops the removal",
    OVER,
    PLACED[0],
    own_plan(REMOVE),
    plans.failure("a", "rm: cannot remove 'x': Read-only file system", of=REMOVE),
    effects=["skip-files-left"],
)
raises(
    "skip-files-missing",
    "on one server",
    UNDER_WAY,
    PLACED[0],
    NODES[1],
    says=['"nodes": ["b"]', "place-skip-files"],
)
raises(
    "skip-files-missing",
    "on a skipped server",
    UNDER_WAY,
    PLACED[0],
    server("b", "apply", value="disabled"),
)
raises(
    "skip-files-missing",
    "the script found no folder",
    UNDER_WAY,
    PLACED,
    plans.attempt("a", ended(0), of=APPLY, log="Manifests directory /x does not exist, skipping"),
    says=["skipping"],
)
spares("skip-files-missing", "a release without them", at("Pre-draining", 10), NODES)
spares("skip-files-missing", "a single node", UNDER_WAY, NODES[0])
raises(
    "job-failed",
    "stops the placing",
    upgrade("UpgradingSystemServices"),
    NODES,
    own_plan(APPLY),
    plans.failure("a", "Unknown SKIP_ACTION", of=APPLY),
    rollouts={NAME: "stuck"},
)


@situations.parametrize
def test_situation(situation, midwatch, tmp_path):
    situation.verify(midwatch, tmp_path)
