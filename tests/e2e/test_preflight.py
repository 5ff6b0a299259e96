"""What `check --preflight` foresees: for a pending Plan, a file, Machines and pools."""

from lab.builders import capi, harvester, openshift
from lab.builders.core import (
    EVICTION_REFUSED,
    NEW,
    OLD,
    SERVER,
    guarded,
    make,
    node,
    none,
    pod,
    running,
)
from lab.builders.plans import (
    AGENTS,
    NAMESPACE,
    SERVERS,
    SYSTEM,
    attempt,
    controller,
    definition,
    job,
    mark,
    plan,
)
from lab.situations import Cluster, Situation, Situations

situations = Situations(options=["--preflight"], predicted=True)
raises, spares = situations.raises, situations.spares

TONIGHT = {"days": ["we"], "startTime": "22:00", "endTime": "23:00"}
WINDOWS = node("w", kernel="10.0.20348.2700")
HOST_PROCESS = {"upgrade": {"securityContext": SYSTEM}}


def both_ways(expect, finding_id, title, spec, *parts, **expected):
    """The same Plan as a file, and applied but waiting for its window."""
    expect(finding_id, f"{title}, in a file", *parts, draft=plan(status={}, **spec), **expected)
    expect(finding_id, title, plan(reason="Waiting", window=TONIGHT, **spec), *parts, **expected)


def namespace(level):
    return make("Namespace", NAMESPACE, labels={"pod-security.kubernetes.io/enforce": level})


A = node("a")
DRAIN = {"drain": {}}
both_ways(raises, "drain-blocked", "a closed budget", DRAIN, A, guarded("a"), says=["shop/db"])
both_ways(spares, "drain-blocked", "an open budget", DRAIN, A, guarded("a", allowed=1))
both_ways(spares, "drain-blocked", "no drain", {}, A, guarded("a"))
both_ways(
    spares, "drain-blocked", "no eviction", {"drain": {"disableEviction": True}}, A, guarded("a")
)
both_ways(
    spares,
    "drain-blocked",
    "Longhorn's own budget",
    DRAIN,
    A,
    guarded("a", key="longhorn-system/instance-manager-1"),
)
both_ways(
    spares,
    "drain-blocked",
    "KubeVirt's own budget",
    DRAIN,
    A,
    guarded("a", owner=("VirtualMachineInstance", "vm")),
)
both_ways(raises, "pod-unschedulable", "a taint", {}, node("a", taint="gpu"), says=["gpu"])
both_ways(
    spares,
    "pod-unschedulable",
    "a tolerated taint",
    {"tolerations": [{"operator": "Exists"}]},
    node("a", taint="gpu"),
)
both_ways(raises, "node-not-ready", "a dead node", {}, node("a", down=900))
both_ways(
    spares,
    "node-not-ready",
    "a skipped one",
    {},
    A,
    node("b", labels=mark(value="disabled"), down=900),
)

SECRET = {"secrets": [{"name": "token"}]}
ACCOUNT = {"serviceAccountName": "upgrader"}
both_ways(raises, "secret-missing", "absent", SECRET, A, none("Secret"), says=["token"])
both_ways(
    raises,
    "secret-missing",
    "for envFrom",
    {"upgrade": {"envFrom": [{"secretRef": {"name": "env"}}]}},
    A,
    none("Secret"),
)
both_ways(spares, "secret-missing", "present", SECRET, A, make("Secret", f"{NAMESPACE}/token"))
both_ways(spares, "secret-missing", "not collected", SECRET, A)
both_ways(
    raises, "pod-refused", "no account", ACCOUNT, A, none("ServiceAccount"), says=["upgrader"]
)
both_ways(raises, "pod-refused", "Pod Security", {}, A, namespace("baseline"), says=["baseline"])
both_ways(
    spares,
    "pod-refused",
    "all in place",
    ACCOUNT,
    A,
    namespace("privileged"),
    make("ServiceAccount", f"{NAMESPACE}/upgrader"),
)
both_ways(raises, "controller-down", "not ready", {}, A, controller(ready=False))

S = node("s", OLD, SERVER)
both_ways(raises, "downgrade-refused", "an older version", {"version": "v1.31.1"}, A)
both_ways(raises, "version-skew", "a skipped minor", {"version": "v1.34.1"}, S, says=["skips"])
both_ways(raises, "version-skew", "workers first", {"nodeSelector": AGENTS}, S, A, says=["newer"])
both_ways(
    raises,
    "version-skew",
    "a worker left behind",
    {"nodeSelector": SERVERS},
    S,
    node("a", "v1.29.1"),
    says=["behind"],
)
both_ways(
    spares,
    "version-skew",
    "servers have a Plan too",
    {"nodeSelector": AGENTS},
    S,
    A,
    plan("masters", window=TONIGHT, nodeSelector=SERVERS),
)

both_ways(raises, "windows-not-hostprocess", "no context", {}, WINDOWS, controller())
both_ways(
    spares,
    "windows-not-hostprocess",
    "the controller adds it",
    {},
    WINDOWS,
    controller(version="v0.19.0"),
)
both_ways(spares, "windows-not-hostprocess", "the Plan has it", HOST_PROCESS, WINDOWS)
raises(
    "crd-outdated",
    "it would prune a field",
    WINDOWS,
    definition(),
    draft=plan(**HOST_PROCESS),
    says=["securityContext"],
)
spares(
    "crd-outdated",
    "it holds every field",
    WINDOWS,
    definition("securityContext"),
    draft=plan(**HOST_PROCESS),
)
raises(
    "selects-no-node",
    "a slip in a label",
    A,
    draft=plan(nodeSelector={"matchLabels": {"pool": "gren"}}),
    says=["gren"],
)
raises("selects-no-node", "no concurrency", A, draft=plan(concurrency=None))
raises("plan-invalid", "a window that never opens", A, draft=plan(window={"startTime": "22:00"}))
raises("plan-invalid", "no version and no channel", A, draft=plan(version=None))
spares("drain-blocked", "its node is done", plan(**DRAIN), node("a", NEW, mark()), guarded("a"))
raises(
    "drain-blocked",
    "what is happening is not foretold too",
    plan(applying=["a"], **DRAIN),
    A,
    node("b"),
    job("a"),
    attempt("a", running(9), "drain", log=EVICTION_REFUSED),
    guarded("a"),
    pod("shop/db-1", "b", labels={"app": "db"}),
    predicted=False,
)

OUTDATED = [capi.deployment(), capi.old("w0")]
raises(
    "rollout-paused", "a Cluster", capi.cluster(paused=True), capi.deployment(), capi.machine("w0")
)
raises("rollout-paused", "a MachineDeployment", capi.deployment(paused=True), capi.machine("w0"))
raises(
    "drain-blocked",
    "a Machine's node",
    OUTDATED,
    Cluster("edge", capi.node_of("w0"), guarded("w0-node")),
)
spares(
    "drain-blocked",
    "a Machine's node, with room",
    OUTDATED,
    Cluster("edge", capi.node_of("w0"), guarded("w0-node", allowed=1)),
)
raises(
    "drain-blocked",
    "a paused pool",
    openshift.pool(paused=True),
    openshift.pool_node("a"),
    guarded("a"),
    also=["rollout-paused"],
)
raises("node-not-ready", "a pool's node", openshift.pool(), openshift.pool_node("a", down=5))
raises(
    "skip-files-left",
    "from the last upgrade",
    harvester.upgrade("Succeeded", 900),
    harvester.server("a", "apply"),
    severity="warning",
    predicted=False,
)


def test_nothing_is_foretold_unless_asked_for(midwatch, tmp_path):
    parts = (plan(window=TONIGHT, **DRAIN), A, guarded("a"))
    Situation("unasked", parts, "drain-blocked", healthy=True).verify(midwatch, tmp_path)


@situations.parametrize
def test_situation(situation, midwatch, tmp_path):
    situation.verify(midwatch, tmp_path)
