"""What the rehearsal foresees in made-up clusters, and how it says so."""

import json

import pytest

from lab.builders import capi, harvester, openshift
from lab.builders.core import (
    NEW,
    NOW,
    SERVER,
    condition,
    deleted,
    make,
    merged,
    node,
    none,
    pod,
    waiting,
)
from lab.builders.plans import job, mark, plan
from lab.situations import Cluster, Situations, write_dump

situations = Situations(options=["--preflight"], predicted=True)
raises, spares = situations.raises, situations.spares

HOSTNAME = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
TONIGHT = {"days": ["we"], "startTime": "22:00", "endTime": "23:00"}
WARNS = {"severity": "warning"}


def host(name, cpu="4", labels=None, pods="110", **more):
    room = {"status": {"allocatable": {"cpu": cpu, "memory": "8Gi", "pods": pods}}}
    return merged(node(name, labels=labels, **more), room)


def draining(*only, concurrency=1, **drain):
    """A Plan that waits for its window: for the nodes that are named, or else for all."""
    spec = {"concurrency": concurrency, "drain": {"force": True, **drain}}
    if only:
        term = {"key": HOSTNAME, "operator": "In", "values": list(only)}
        spec["nodeSelector"] = {"matchExpressions": [term]}
    return plan(reason="Waiting", window=TONIGHT, **spec)


def asking(cpu, **more):
    return {"name": "main", "resources": {"requests": {"cpu": cpu}}, **more}


def app(key, nodes, cpu="1", keeps=None, kind="ReplicaSet", labels=None, **spec):
    """A pod on each of the nodes, whose names are letters, and a budget that keeps so many."""
    name = key.split("/")[1]
    labels = labels or {"app": name}
    spec = {"containers": [asking(cpu)], **spec}
    parts = [
        pod(f"{key}-{index}", on, labels=labels, owner=(kind, name), spec=spec)[0]
        for index, on in enumerate(nodes)
    ]
    return parts if keeps is None else [*parts, budget(key, keeps, len(nodes))]


def budget(key, keeps, healthy, expected=None, **more):
    status = {"currentHealthy": healthy, "desiredHealthy": keeps}
    status.update(expectedPods=expected or healthy, disruptionsAllowed=max(healthy - keeps, 0))
    spec = {"selector": {"matchLabels": {"app": key.split("/")[1]}}, "minAvailable": keeps}
    return make("PodDisruptionBudget", key, spec=spec, status=status, **more)


def ledger(**more):
    """Both of its pods are on a, and one must be replaced before the other may go."""
    return app("shop/ledger", "aa", keeps=1, **more)


def term(name, key=HOSTNAME, **more):
    return {
        REQUIRED: [{"labelSelector": {"matchLabels": {"app": name}}, "topologyKey": key, **more}]
    }


def by_node(key, operator, value):
    return {
        "nodeSelectorTerms": [
            {"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]}
        ]
    }


def spread(**more):
    rule = {"labelSelector": {"matchLabels": {"app": "ledger"}}, "topologyKey": HOSTNAME}
    return [{**rule, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", **more}]


def port(number, **more):
    return [asking("0", ports=[{"containerPort": 80, "hostPort": number, **more}])]


A, B = host("a", labels={"disk": "ssd", "cores": "16"}), host("b", labels={"cores": "8"})
FULL = app("shop/filler", "b", cpu="3500m")
SSD = {"nodeSelector": {"disk": "ssd"}}
SIDECAR = asking("2", restartPolicy="Always")
ON_DISK = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
DISK = [
    make("PersistentVolumeClaim", "shop/data", spec={"volumeName": "disk-1"}),
    make(
        "PersistentVolume",
        "disk-1",
        spec={"nodeAffinity": {"required": by_node(HOSTNAME, "In", "a")}},
    ),
]


def hangs(title, *parts, says, **expected):
    raises("drain-blocked", title, draining("a"), A, *parts, says=says, **expected)


def drains(title, *parts):
    spares("drain-blocked", title, draining("a"), A, *parts)


drains("room elsewhere", B, ledger())
hangs("a selector", B, ledger(**SSD), says=["lets 1 go", "nowhere else (nodeSelector disk=ssd)"])
hangs("no room", B, FULL, ledger(), says=["b: no room for 1 cpu"])
drains("just enough room", B, FULL, ledger(cpu="0.5"))
drains("a node that does not say what it holds", node("b"), FULL, ledger())
hangs("too many pods", host("b", pods="1"), FULL, ledger(cpu="0"), says=["too many pods"])
hangs("an init container", B, ledger(initContainers=[asking("5")]), says=["5 cpu"])
drains("an init container that has ended", B, ledger(cpu="3", initContainers=[asking("3")]))
hangs("a sidecar", B, ledger(cpu="3", initContainers=[SIDECAR]), says=["5 cpu"])
hangs("overhead", B, ledger(overhead={"cpu": "3100m"}), says=["4100m cpu"])
hangs("a taint", host("b", taint="gpu"), ledger(), says=["b: taint gpu:NoSchedule"])
drains(
    "a tolerated taint",
    host("b", taint="gpu"),
    ledger(tolerations=[{"key": "gpu", "operator": "Exists"}]),
)


def back(minutes, taint):
    """b has been Ready for so long, and still has one of Kubernetes' own taints."""
    ready = {"status": {"conditions": [condition("Ready", True, minutes)]}}
    return merged(host("b", taint=f"node.kubernetes.io/{taint}"), ready)


drains("a node that has just come back from a reboot", back(0, "unreachable"), ledger())
drains("a node that has just become Ready", back(0, "not-ready"), ledger())
hangs("a taint that outlasts the reboot", back(5, "unreachable"), ledger(), says=["unreachable"])
hangs("back, and short of disk", back(0, "disk-pressure"), ledger(), says=["disk-pressure"])
drains("it tolerates the cordon", ledger(tolerations=[{"operator": "Exists"}]))
hangs("a cordon", host("b", cordoned=9), ledger(), says=["b: cordoned"])
MANY_CORES = {"nodeAffinity": {REQUIRED: by_node("cores", "Gt", "8")}}
hangs("node affinity", B, ledger(affinity=MANY_CORES), says=["cores gt (8)"])
hangs("a local volume", B, DISK, ledger(**ON_DISK), says=["volume disk-1"])
PROXY = app("edge/proxy", "b", containers=port(443))
hangs("a host port", B, PROXY, ledger(containers=port(443)), says=["host port 443/TCP"])
drains("another protocol", B, PROXY, ledger(containers=port(443, protocol="UDP")))
SHY = {"podAntiAffinity": term("filler")}
hangs("anti-affinity", B, FULL, ledger(cpu="0", affinity=SHY), says=["anti-affinity to app=filler"])
for title, expect, scope in [
    ("another pod's anti-affinity", raises, {"namespaceSelector": {}}),
    ("the same, within its own namespace", spares, {}),
]:
    hermit = app("cave/hermit", "b", affinity={"podAntiAffinity": term("ledger", **scope)})
    expect("drain-blocked", title, draining("a"), A, B, hermit, ledger())
CACHE = app("shop/cache", "a", kind="DaemonSet")
hangs("affinity", B, CACHE, ledger(affinity={"podAffinity": term("cache")}), says=["pod affinity"])
for title, expect, more in [
    ("a spread counts the cordoned node", raises, {}),
    ("a spread that honours taints", spares, {"nodeTaintsPolicy": "Honor"}),
]:
    spread_out = app("shop/ledger", "aabb", keeps=3, topologySpreadConstraints=spread(**more))
    expect("drain-blocked", title, draining("a"), A, B, spread_out)

# One pod can move to b, but only if it is placed before the next is evicted.
STAGGERED = app("shop/ledger", "aaabb", cpu="0", keeps=3, topologySpreadConstraints=spread())
hangs("a race between an eviction and a placement", B, STAGGERED, says=["may block"], **WARNS)

AUTOSCALER = app("kube-system/cluster-autoscaler", "b", cpu="0")
hangs("an autoscaler", B, FULL, AUTOSCALER, ledger(), says=["autoscaler adds a node"], **WARNS)
hangs("an autoscaler and a local volume", B, DISK, AUTOSCALER, ledger(**ON_DISK), says=["disk-1"])
hangs("preemption", B, FULL, ledger(priority=1000), says=["preempts"], **WARNS)
hangs("no preemption", B, FULL, ledger(priority=1000, preemptionPolicy="Never"), says=["room"])
hangs("another scheduler", B, FULL, ledger(schedulerName="volcano"), says=["volcano"], **WARNS)
hangs("a Job", B, app("shop/ledger", "a", keeps=1, kind="Job"), says=["Job finishes"], **WARNS)
OWNED = budget("shop/ledger", 1, 1, owner=("Cluster", "pg"))
hangs(
    "an operator's budget",
    B,
    app("shop/ledger", "a"),
    OWNED,
    says=["operator of Cluster pg"],
    **WARNS,
)
STUCK = merged(app("shop/old", "a")[0], {"metadata": {"finalizers": ["shop.test/backup"]}})
hangs("a pod that stays terminating", B, deleted(STUCK, 60), says=["shop.test/backup"])
drains("a pod that is terminating", B, deleted(STUCK, 1))
OWNED_ONLY = merged(
    app("shop/tool", "a", kind="ConfigMap")[0], {"metadata": {"resourceVersion": "7"}}
)
raises(
    "drain-blocked", "an owner that is no controller", draining("a", force=False), A, B, OWNED_ONLY
)


def second(state, **more):
    """ledger has one ready pod on a, and this one on b."""
    status = {"phase": "Running", "conditions": [condition("Ready", False)]}
    owned = {"labels": {"app": "ledger"}, "owner": ("ReplicaSet", "ledger")}
    other = pod("shop/ledger-1", "b", state, status=status, **owned, **more)
    return [app("shop/ledger", "a"), other, budget("shop/ledger", 1, 1, expected=2)]


CRASHING = waiting("CrashLoopBackOff")
hangs("its peer crashes", B, second(CRASHING, age=1), says=["1 of its 2 pods are healthy"])
hangs("its peer has just started", B, second(None, age=1), says=["may block"], **WARNS)
raises(
    "drain-blocked", "its peer may be drained first", draining(), A, B, second(CRASHING), **WARNS
)


def unscheduled(reason, message):
    """ledger has one ready pod on a, and one that the scheduler has not placed."""
    refusal = condition("PodScheduled", False, reason=reason, message=message)
    other = merged(app("shop/ledger", "ab")[1], {"spec": {"nodeName": None}})
    other["status"] = {"phase": "Pending", "conditions": [refusal]}
    return [app("shop/ledger", "a"), other, budget("shop/ledger", 1, 1, expected=2)]


STALE = unscheduled("Unschedulable", "pod has unbound immediate PersistentVolumeClaims")
hangs("a refusal that no longer holds", B, STALE, says=["become ready first"], **WARNS)
hangs("a scheduling gate", B, unscheduled("SchedulingGated", ""), says=["will block"])
for title, expect, policy in [
    ("in order", raises, "OrderedReady"),
    ("at once", spares, "Parallel"),
]:
    members = app("shop/ledger", "baa", kind="StatefulSet")
    members[0]["status"]["conditions"] = [condition("Ready", False)]
    owner = make("StatefulSet", "shop/ledger", "apps/v1", spec={"podManagementPolicy": policy})
    parts = [members, owner, budget("shop/ledger", 1, 2, expected=3)]
    expect("drain-blocked", f"a StatefulSet starts its pods {title}", draining("a"), A, B, parts)


def under_way(expect, title, pods, healthy=1, expected=2, closed=0, **more):
    """b is being drained, a is to come, and the budget allows no eviction."""
    closure = [condition("DisruptionAllowed", False, closed)]
    status = {"disruptionsAllowed": 0, "conditions": closure}
    guard = merged(budget("shop/ledger", 1, healthy, expected), {"status": status})
    upgrade = plan(applying=["b"], moved=1, drain={"force": True}, window=TONIGHT)
    parts = [upgrade, job("b", 1), A, B, host("c", labels=mark(), version=NEW), pods, guard]
    expect("drain-blocked", f"under way: {title}", *parts, **more)


STAYS, LEAVES = app("shop/ledger", "ab")
PASSES = {"says": ["become ready first"], **WARNS}
under_way(raises, "the budget has not been counted again", [STAYS, LEAVES], healthy=2, **PASSES)
under_way(raises, "there is no replacement yet", [STAYS, deleted(LEAVES, 0)], **PASSES)
under_way(raises, "the budget has yet to see it ready", app("shop/ledger", "ac"), **PASSES)
under_way(raises, "no replacement has come for long", [STAYS], closed=6, says=["will block"])
under_way(raises, "a new budget that never opens", [STAYS], expected=1, says=["never will"])
GATED = unscheduled("SchedulingGated", "")[:2]
under_way(raises, "the replacement is gated", GATED, expected=3, says=["will block"])

PAIR = app("shop/ledger", "ab", keeps=1)
spares("drain-blocked", "one node at a time", draining(), A, B, PAIR)
UPDATING = merged(
    openshift.pool(total=3), {"status": {"conditions": [condition("Updating", True, 1)]}}
)
GUARDS = [
    [pod(f"openshift-etcd/guard-{on}", on, labels={"app": "guard"}), openshift.pool_node(on)]
    for on in "abc"
]
spares(
    "drain-blocked",
    "OpenShift's guard pods",
    UPDATING,
    GUARDS,
    budget("openshift-etcd/guard", 2, 3),
)
BARE = [pod(f"shop/ledger-{on}", on, labels={"app": "ledger"}) for on in "ab"]
raises(
    "drain-blocked",
    "whichever node is second",
    [draining(), A, B, BARE, budget("shop/ledger", 1, 2)],
    says=["In every order", "nothing replaces"],
)


def costs(finding_id, title, *parts, says, plan=None, **expected):
    parts = [plan or draining("a"), A, B, parts]
    raises(finding_id, title, parts, says=says, **{**WARNS, **expected})


SCRATCH = [{"name": "tmp", "emptyDir": {}}]
costs("workload-down", "one replica", app("shop/redis", "a"), says=["shop/redis", "while it moves"])
costs("workload-down", "tied to its node", app("shop/redis", "a", **SSD), says=["node is back"])
costs("workload-down", "two on one node", app("shop/redis", "aa"), says=["2 ready replicas"])
costs(
    "workload-down",
    "two in one wave",
    [host("c"), app("shop/redis", "ab")],
    plan=draining(concurrency=2),
    says=["may be down"],
)
GONE = {"nodeSelector": {"disk": "tape"}}
costs("workload-down", "its label is gone", app("shop/redis", "ab", **GONE), says=["not come back"])
raises("workload-down", "the only node", draining(), A, app("shop/redis", "a"), severity="info")
spares("workload-down", "a replica stays", draining("a"), A, B, app("shop/redis", "ab"))
spares("workload-down", "no drain", plan(window=TONIGHT), A, B, app("shop/redis", "a"))
costs("data-lost", "no controller", pod("data/migration", "a"), says=["data/migration", "for good"])
costs(
    "data-lost",
    "emptyDir",
    app("shop/web", "ab", volumes=SCRATCH),
    says=["shop/web"],
    severity="info",
)


spares("data-lost", "a pod that stays", draining("b"), A, B, pod("data/migration", "a"))


def dns(nodes):
    return app("kube-system/coredns", nodes, labels={"k8s-app": "kube-dns"})


def webhook(policy):
    hook = {"name": "policy.test", "failurePolicy": policy}
    hook["clientConfig"] = {"service": {"namespace": "gate", "name": "keeper"}}
    api = "admissionregistration.k8s.io/v1"
    return [
        make("ValidatingWebhookConfiguration", "policy", api, webhooks=[hook]),
        make("Service", "gate/keeper", spec={"selector": {"app": "keeper"}}),
        app("gate/keeper", "aa"),
    ]


costs("dns-at-risk", "all on one node", dns("aa"), says=["DNS will be down"])
spares("dns-at-risk", "on two nodes", draining("a"), A, B, dns("ab"))
costs("webhook-at-risk", "all on one node", webhook("Fail"), says=["policy.test"])
spares("webhook-at-risk", "on another node", draining("b"), A, B, webhook("Fail"))
costs("workload-down", "a webhook that fails open", webhook("Ignore"), says=["gate/keeper"])

SERVERS = [host(name, labels=SERVER) for name in "stu"]
raises("quorum-at-risk", "two of three", draining(concurrency=2), SERVERS, says=["2 of 3"], **WARNS)
spares("quorum-at-risk", "one of three", draining(), SERVERS)
raises(
    "quorum-at-risk",
    "one is down already",
    [draining("s"), SERVERS[:2], host("u", labels=SERVER, down=900)],
    says=["1 down already"],
    **WARNS,
)
raises("quorum-at-risk", "the only server", draining(), SERVERS[0], severity="info")
AGENT_ONLY = plan(window=TONIGHT, concurrency=10, upgrade={"image": "rancher/system-agent"})
spares("quorum-at-risk", "a Plan that restarts nothing", AGENT_ONLY, SERVERS)


def longhorn(*nodes, wanted=1, policy="block-if-contains-last-replica"):
    def part(kind, name, **body):
        return make(kind, f"longhorn-system/{name}", "longhorn.io/v1beta2", **body)

    healthy = {"volumeName": "pvc-1", "healthyAt": NOW}
    return [
        pod("longhorn-system/instance-manager-a", "a", owner=("InstanceManager", "a")),
        part("Volume", "pvc-1", spec={"numberOfReplicas": wanted}),
        part("Setting", "node-drain-policy", value=policy),
        [part("Replica", f"r-{on}", spec={**healthy, "nodeID": on}) for on in nodes],
    ]


hangs("Longhorn's only replica", B, longhorn("a"), says=["last healthy replica", "pvc-1"])
hangs("Longhorn's last replica", B, longhorn("a", wanted=2), says=["rebuilt first"], **WARNS)
drains("Longhorn has another", B, longhorn("a", "b", wanted=2))
drains("Longhorn moves it", B, longhorn("a", policy="block-for-eviction"))
costs("workload-down", "Longhorn lets it go", longhorn("a", policy="always-allow"), says=["pvc-1"])


def vm(migratable, strategy="LiveMigrate", **spec):
    state = condition("LiveMigratable", migratable, message="VMI uses a host device")
    body = {"spec": {"evictionStrategy": strategy}, "status": {"conditions": [state]}}
    launcher = app("lab/win", "a", kind="VirtualMachineInstance", **spec)
    return [make("VirtualMachineInstance", "lab/win", "kubevirt.io/v1", **body), launcher]


drains("a VM that migrates", B, vm(True))
hangs("a VM that cannot migrate", B, vm(False), says=["lab/win", "host device"])
hangs("a VM with nowhere to go", B, FULL, vm(True), says=["no node to migrate to", "no room"])
costs(
    "workload-down", "a VM that is stopped", vm(False, "LiveMigrateIfPossible"), says=["shut down"]
)


def machines(*parts, machine=None, **spec):
    """A MachineDeployment, whose one outdated Machine has the node a."""
    own = merged(capi.old("w0", age=5), {"status": {"nodeRef": {"name": "a"}}, **(machine or {})})
    named = merged(capi.node_of("w0"), {"metadata": {"name": "a", "labels": {HOSTNAME: "a"}}})
    return [merged(capi.deployment(), {"spec": spec}), own, Cluster("edge", named, parts)]


NO_SURGE = {"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}}
raises("drain-blocked", "a surge", machines(B, FULL, ledger()), says=["new node"], **WARNS)
raises("drain-blocked", "no surge", machines(B, FULL, ledger(), **NO_SURGE))
BOOMERANG = app("shop/operator", "ab", tolerations=[{"operator": "Exists"}])
raises("drain-blocked", "a pod that returns", machines(B, BOOMERANG), says=["cordon"], **WARNS)
CLOSED = app("shop/ledger", "a", keeps=1)
TIMEOUT = {"spec": {"nodeDrainTimeout": "10m"}}
raises(
    "drain-blocked", "a drain timeout", machines(CLOSED, machine=TIMEOUT), says=["dies"], **WARNS
)
raises(
    "data-lost",
    "a replaced node's disk",
    machines(B, DISK, app("shop/ledger", "ab", **ON_DISK)),
    says=["local volumes"],
    **WARNS,
)


def kured(*flags):
    container = {"image": "ghcr.io/kubereboot/kured:1.17", "args": list(flags)}
    spec = {"template": {"spec": {"containers": [container]}}}
    due = {"metadata": {"annotations": {"weave.works/kured-reboot-in-progress": NOW}}}
    return [make("DaemonSet", "kube-system/kured", "apps/v1", spec=spec), merged(A, due), B, CLOSED]


raises("drain-blocked", "kured", kured())
raises("drain-blocked", "kured gives up", kured("--force-reboot", "--drain-timeout", "5m"), **WARNS)
spares("drain-blocked", "kured leaves it", kured("--drain-pod-selector=app!=ledger"))
UPGRADE = harvester.upgrade("UpgradingNodes", 1)
raises("drain-blocked", "Harvester", UPGRADE, A, B, CLOSED)
raises("workload-down", "Harvester stops a VM", UPGRADE, A, B, vm(False), **WARNS)


def rancher(**drain):
    strategy = {"spec": {"upgradeStrategy": {"workerDrainOptions": drain}}}
    return [
        merged(capi.rke_control_plane(condition("Ready", "Unknown", 1)), strategy),
        [capi.old(name, age=1) for name in ("w0", "w1")],
        Cluster("edge", capi.node_of("w0"), capi.node_of("w1"), pod("shop/debug", "w0-node")),
    ]


raises("drain-blocked", "Rancher", rancher(enabled=True), says=["shop/debug has no controller"])
spares("drain-blocked", "Rancher does not drain", rancher(enabled=False))


def after(minutes):
    """Three nodes, two at a time, in a window of an hour. Last time one took that long."""
    earlier = job("a", age=600, outcome="Complete", took=minutes, hash_value="older")
    return [draining(concurrency=2), A, B, host("c"), earlier]


raises("window-too-short", "two waves", after(40), says=["1h20m", "its window"], **WARNS)
spares("window-too-short", "two short waves", after(20))


@situations.parametrize
def test_situation(situation, midwatch, tmp_path):
    situation.verify(midwatch, tmp_path)


def rehearse(midwatch, folder, *parts, options=(), text=False):
    arguments = ["--preflight", *write_dump(folder / "prod", parts), "--now", NOW, *options]
    return midwatch.run("check", *arguments) if text else midwatch.check(*arguments)


NIGHT = [draining(), A, B, host("c"), ledger(**SSD), app("shop/redis", "b"), app("shop/web", "abc")]


def test_the_json_has_the_nodes_the_hangs_and_what_was_checked(midwatch, tmp_path):
    report = rehearse(midwatch, tmp_path, NIGHT)
    rehearsal = report["rollouts"][0]["rehearsal"]
    assert rehearsal.items() <= report["rehearsals"][0].items()
    assert (rehearsal["outcome"], rehearsal["nodes"]) == ("hangs", ["a", "b", "c"])
    (hang,) = rehearsal["hangs"]
    assert (hang["node"], hang["pod"], hang["certain"]) == ("a", "shop/ledger-1", True)
    assert (rehearsal["nodesDrained"], rehearsal["podsMoved"]) == (2, 3)
    assert {"budgets", "room", "volumes"} <= set(rehearsal["checked"])
    assert {"webhooks", "duration"} <= {each["what"] for each in rehearsal["notChecked"]}


def test_a_plan_in_a_file_has_a_rehearsal_too(midwatch, tmp_path):
    (tmp_path / "plan.json").write_text(json.dumps(merged(draining(), {"status": None})))
    report = rehearse(midwatch, tmp_path, NIGHT[1:], options=["--plan", tmp_path / "plan.json"])
    assert report["rollouts"] == []
    assert [each["outcome"] for each in report["rehearsals"]] == ["hangs"]


@pytest.mark.parametrize(
    ("parts", "says"),
    [
        ([draining("a"), A, B, ledger()], ["1 node drains; 2 pods move", "Checked: "]),
        ([draining("a"), A], ["is not known", "drains (pods not collected)"]),
        (
            [draining("a"), node("a"), none("Pod"), none("PodDisruptionBudget")],
            ["room (no allocatable on a)"],
        ),
        ([plan(window=TONIGHT), A], ["It has no drain step"]),
        ([none("Plan"), A], ["Nothing was rehearsed"]),
        ([capi.deployment(), capi.old("w0", age=5)], ["workload cluster was not given"]),
    ],
)
def test_it_never_says_just_that_all_is_well(midwatch, tmp_path, parts, says):
    result = rehearse(midwatch, tmp_path, parts, text=True)
    assert result.returncode == 0
    assert "No findings" not in result.stdout
    assert [phrase for phrase in says if phrase not in result.stdout] == [], result.stdout


@pytest.mark.parametrize(("until", "warns"), [("45m", False), ("30m", True)])
def test_the_last_rollout_gives_the_duration(midwatch, tmp_path, until, warns):
    report = rehearse(midwatch, tmp_path, after(20), options=["--until", until])
    (rehearsal,) = report["rehearsals"]
    assert (rehearsal["seconds"], rehearsal["basis"]) == (40 * 60, "the last rollout")
    assert bool(report.findings("window-too-short")) == warns
    assert report.status == 0


def test_an_until_that_is_no_time_is_refused(midwatch, tmp_path):
    result = rehearse(midwatch, tmp_path, NIGHT, options=["--until", "soon"], text=True)
    assert result.returncode == 2 and "--until" in result.stderr


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_the_console_shows_it_and_opens_a_prediction(midwatch, tmp_path, size):
    options = write_dump(tmp_path / "prod", NIGHT)
    console = midwatch.console(*options, "--now", NOW, size=size)
    console.wait_for("plan/up")
    console.keys("P")
    for phrase in ("Rehearsal of plan/up: 3 nodes", "Draining a will block", "2 other nodes drain"):
        console.wait_for(phrase)
    console.wait_for("Not checked: ")
    console.keys("Down", "Enter")
    console.wait_for("predicted error drain-blocked")
