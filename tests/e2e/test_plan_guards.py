"""Writes to a Plan that would do more than was asked for: made safe, refused, or said plainly."""

import json

import pytest

from lab import objects
from lab.acting import (
    add_job,
    add_plan,
    changes,
    command,
    do,
    entry_folders,
    get_plan,
    said,
    written,
)
from lab.builders.core import NEW, NOW, OLD, SERVER, guarded, merged, node, none, running
from lab.builders.plans import (
    AGENTS,
    HASH,
    SERVERS,
    attempt,
    bundle,
    controller,
    deployed,
    failure,
    job,
    mark,
    plan,
)
from lab.faults import Drop, Hold, once
from lab.previews import all_day_window
from lab.situations import flatten, write_dump

CLOSED = {"days": ["we"], "startTime": "01:00", "endTime": "05:00"}
OPEN = {"days": ["we"], "startTime": "11:00", "endTime": "13:00"}
HALF_DONE = [node("a", cordoned=50), node("b"), none("Job")]
PAUSES = "This also pauses the Plan"
TERM = {"key": objects.HOSTNAME, "operator": "NotIn", "values": ["paused_by_midwatch", "a"]}
PAUSED = {
    "metadata": {"annotations": {"midwatch.cattle.io/paused-concurrency": "1"}},
    "spec": {"concurrency": 0, "nodeSelector": {"matchExpressions": [TERM]}},
}


@pytest.fixture
def dump(tmp_path):
    return lambda *parts: [*write_dump(tmp_path / "prod", parts), "--now", NOW]


@pytest.fixture
def preview(midwatch, dump):
    def run(words, *parts, status=0):
        result = midwatch.run("do", *words.split(), *dump(*parts), "--dry-run")
        assert result.returncode == status, said(result)
        return said(result)

    return run


@pytest.mark.parametrize("action", ["retry-node", "skip-node", "mark-done"])
@pytest.mark.parametrize(
    ("spec", "others", "pauses"),
    [
        ({"window": CLOSED}, [node("b")], True),
        ({"window": {**OPEN, "timeZone": "No/Where"}}, [node("b")], True),
        ({"window": CLOSED}, [node("b", NEW, mark())], False),
        ({"window": OPEN}, [node("b")], False),
        ({}, [node("b")], False),
    ],
    ids=["closed", "unknown-zone", "last-node", "open", "no-window"],
)
def test_it_pauses_only_where_another_node_would_start(preview, action, spec, others, pauses):
    parts = [plan(applying=["a"], **spec), node("a"), others, none("Job")]
    assert (PAUSES in preview(f"{action} plan/up --node a", *parts)) == pauses


def test_a_plan_that_cannot_be_paused_is_not_retried_outside_its_window(preview):
    managed = {"metadata": {"labels": {"rancher-managed": "true"}}}
    owned = merged(plan(applying=["a"], window=CLOSED), managed)
    text = preview("retry-node plan/up --node a", owned, HALF_DONE, status=1)
    assert "would go on to b outside the Plan's window, and the Plan cannot be paused" in text


def test_a_retry_outside_the_window_leaves_another_failed_node_alone(preview):
    two = plan(applying=["a", "b"], window=CLOSED, concurrency=2)
    text = preview("retry-node plan/up --node b", two, HALF_DONE)
    assert "runs again at once on: b." in text and json.dumps(TERM).replace(" ", "") in text


def test_a_retry_of_a_running_job_gives_one_account(preview):
    active = merged(job("a"), {"status": {"active": 1}})
    text = preview("retry-node plan/up --node a", plan(applying=["a"]), node("a"), active)
    assert "Kills 1 running Job" in text and "runs again at once on: a." in text
    assert "Jobs go on" not in text


def test_a_pause_that_would_change_the_hash_is_refused(preview):
    digest = {"metadata": {"annotations": {"upgrade.cattle.io/digest": "spec.concurrency"}}}
    text = preview("pause plan/up", merged(plan(applying=["a"]), digest), HALF_DONE, status=1)
    assert "every node would be upgraded again" in text


def test_a_node_that_fails_in_a_pause_is_left_out_by_pausing_again(preview):
    paused = merged(plan(applying=["b"]), PAUSED)
    text = preview("pause plan/up", paused, HALF_DONE, failure("b", "no space left on device"))
    assert '["paused_by_midwatch","a","b"]' in text and "No node starts now" in text


def test_a_node_that_a_pause_left_out_is_still_shown_and_is_no_drift(midwatch, dump):
    wanted = deployed(plan(nodeSelector=AGENTS))
    terms = [*AGENTS["matchExpressions"], TERM]
    paused = merged(merged(wanted, PAUSED), {"spec": {"nodeSelector": {"matchExpressions": terms}}})
    report = midwatch.check(*dump(paused, HALF_DONE, controller(), bundle(holds=wanted)))
    assert [(each["state"], each["total"]) for each in report["rollouts"]] == [("paused", 2)]
    (finding,) = report["findings"]
    assert "of a did not finish, and a pause keeps it" in finding["summary"]


@pytest.mark.parametrize("labels", [{}, {"kubernetes.io/os": "linux"}])
def test_a_pause_that_was_half_undone_by_hand_still_counts_its_node(midwatch, dump, labels):
    undone = {"spec": {"concurrency": 1, "nodeSelector": {"matchLabels": labels}}}
    resumed = merged(merged(plan(), PAUSED), undone)
    parts = [resumed, node("a", cordoned=50), node("b", NEW, mark()), none("Job"), controller()]
    (rollout,) = midwatch.check(*dump(*parts))["rollouts"]
    assert (rollout["done"], rollout["total"]) == (1, 2) and rollout["state"] != "complete"


def test_a_recreate_outside_the_window_names_the_node_that_it_strands(preview):
    mid_node = plan(applying=["a"], window=CLOSED, drain={})
    text = preview("recreate-plan plan/up", mid_node, HALF_DONE, job("a"))
    assert "forgets the slot of: a." in text and "a stays cordoned" in text
    assert "Nothing starts until the Plan's window opens (we 01:00-05:00 UTC)" in text


@pytest.mark.parametrize(("concurrency", "status"), [(1, 1), (2, 0)])
def test_a_recreate_takes_no_second_node_out_of_service(preview, concurrency, status):
    mid_node = plan(applying=["a"], drain={}, concurrency=concurrency)
    text = preview("recreate-plan plan/up", mid_node, HALF_DONE, status=status)
    assert ("a stays cordoned" in text) == bool(status)


@pytest.mark.parametrize("action", ["skip-node", "mark-done"])
@pytest.mark.parametrize("version", [OLD, NEW])
def test_a_server_that_is_left_behind_holds_the_agents(preview, action, version):
    agents = plan("agents", nodeSelector=AGENTS, prepare={"args": ["prepare", "up"]})
    parts = [plan(applying=["s"], nodeSelector=SERVERS), agents, node("s", version, SERVER)]
    text = preview(f"{action} plan/up --node s", parts, node("a"), none("Job"))
    assert ("Plan agents then never gets past prepare" in text) == (version == OLD)


def test_mark_done_sets_the_labels_of_a_success(preview):
    labels = {"lab.test/at": "$(LATEST_VERSION)_$(LATEST_HASH)"}
    text = preview("mark-done plan/up --node a", plan(postCompleteLabels=labels), HALF_DONE)
    assert f'"lab.test/at":"{NEW}_{HASH}"' in text


def test_prepare_is_said_to_wait_for_its_own_plans_version(midwatch, dump):
    servers = plan("servers", nodeSelector=SERVERS, version="v1.33.2")
    agents = plan(applying=["a"], nodeSelector=AGENTS, prepare={"args": ["prepare", "servers"]})
    nodes = [node("s", "v1.33.2", {**SERVER, **mark("servers")}), node("a")]
    waiting = [job("a", 30), attempt("a", running(30), "prepare", age=30)]
    (finding,) = midwatch.check(*dump(servers, agents, nodes, waiting)).findings("job-stalled")
    assert f"Give both Plans the same version: up has {NEW}, servers has v1.33.2" in str(finding)


@pytest.fixture
def edit(midwatch, prod, tmp_path):
    """`edit(spec, *parts)` previews merging `spec` into the first part, on a live cluster."""

    def run(spec, *parts):
        app = {"app": "controller"}
        valid = {"selector": {"matchLabels": app}, "template": {"metadata": {"labels": app}}}
        deployment = merged(controller()[0], {"spec": valid, "status": {"replicas": 1}})
        prod.load([*flatten(parts), deployment])
        edited = merged(get_plan(prod, "up"), {"spec": spec})
        (tmp_path / "edited.json").write_text(json.dumps(edited))
        midwatch.connect(prod=prod)
        return do(midwatch, "edit-plan", "plan/up", "-f", tmp_path / "edited.json", "--dry-run")

    return run


def test_an_edit_that_skips_a_minor_version_shows_preflight(edit):
    text = edit({"version": "v1.35.0"}, plan(), node("s", NEW, {**SERVER, **mark()}))
    assert "Preflight error, version-skew" in text and "skips a minor version" in text
    assert "No longer counted as done: s." in text and "can be taken back" not in text


def test_an_edit_that_takes_in_more_nodes_says_that_drains_start(edit):
    narrow = plan(nodeSelector={"matchLabels": {"pool": "none"}}, drain={}, concurrency=2)
    pool = [node(name, labels={"pool": "wide"}) for name in "abc"]
    done = node("d", NEW, {"pool": "wide", **mark()}, down=60)
    (held,), budget = guarded("b")
    held["metadata"]["ownerReferences"][0].update(apiVersion="apps/v1", uid="1", controller=True)
    wide = {"nodeSelector": {"matchLabels": {"pool": "wide"}}}
    text = edit(wide, narrow, pool, done, held, budget)
    assert "drains start at once on 2 of these" in text and "can be taken back" not in text
    assert "drain-blocked" in text and "node-not-ready" not in text


def test_a_harmless_edit_can_be_taken_back(edit):
    text = edit({"concurrency": 3}, plan(), node("a", NEW, mark()))
    assert "No node starts now" in text and "It can be taken back" in text
    assert "No node was checked: each that the Plan selects is done or skipped" in text


def test_an_edit_that_passes_preflight_says_so(edit):
    assert "Preflight finds no problem" in edit({"concurrency": 3}, plan(), node("a"))


@pytest.mark.parametrize(("reason", "state"), [("Waiting", "waiting"), ("SyncJob", "unknown")])
def test_a_zone_that_cannot_be_loaded_is_not_utc(midwatch, dump, reason, state):
    tokyo = plan(window={**OPEN, "timeZone": "Asia/Tokyo"}, reason=reason)
    result = midwatch.run("check", *dump(tokyo, node("a")), env={"TZDIR": "/nonexistent"})
    assert f"{state} time zone Asia/Tokyo cannot be loaded" in said(result)


def test_a_rollout_is_said_to_go_on_outside_its_window(midwatch, dump):
    parts = [plan(applying=["a"], window=CLOSED), node("a"), job("a", 2), attempt("a", running(1))]
    assert "window, which does not stop it" in said(midwatch.run("check", *dump(parts)))


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("busybox", "busybox:latest"),
        ("mirror.test:5000/busybox", "mirror.test:5000/busybox:latest"),
        ("busybox:1", "busybox:1"),
        ("busybox@sha256:00ff", "busybox@sha256:00ff"),
    ],
)
def test_the_skip_files_image_never_gets_the_plans_version_for_a_tag(preview, given, used):
    server = node("s", "v1.33.1+rke2r1", SERVER)
    assert f"image {used} on" in preview(f"place-skip-files --image {given}", server)


def cut_off(midwatch, front, words, step):
    """Kill midwatch when it has made `step` writes."""
    hold = Hold()
    front.rule = once(changes, hold, skip=step)
    child = midwatch.spawn("do", *words, "--yes", "--context", "prod")
    hold.wait_reached(60)
    child.kill()
    child.wait()
    hold.release(Drop())


@pytest.fixture
def slot_held(midwatch, prod, proxy):
    def set_up(window):
        prod.load([objects.node("a"), objects.node("b")])
        add_plan(prod, window=window)
        add_job(prod)
        front = proxy(prod)
        midwatch.connect(prod=front)
        return front

    return set_up


@pytest.mark.parametrize(
    ("action", "rest"),
    [
        ("retry-node", [("delete", "jobs"), ("patch", "plans")]),
        ("skip-node", [("patch", "nodes"), ("delete", "jobs")]),
    ],
)
def test_the_pause_is_the_first_write(midwatch, prod, slot_held, action, rest):
    window = all_day_window(is_open=False)
    cut_off(midwatch, slot_held(window), [action, "plan/k3s", "--node", "a"], step=1)
    assert get_plan(prod)["spec"]["concurrency"] == 0
    command(midwatch, "finish", "last", "--yes")
    assert written(prod) == [("patch", "plans"), *rest]
    do(midwatch, "resume", "plan/k3s", "--yes")
    assert get_plan(prod)["spec"] == objects.plan("k3s", window=window)["spec"]


def test_a_retry_that_was_cut_off_is_not_finished_after_its_window(midwatch, prod, slot_held):
    front = slot_held(all_day_window(is_open=True))
    cut_off(midwatch, front, ["retry-node", "plan/k3s", "--node", "a"], step=1)
    path = entry_folders(midwatch)[0] / "entry.json"
    entry = json.loads(path.read_text())
    entry["steps"][-1]["expires"] -= 2 * 24 * 3600
    path.write_text(json.dumps(entry))
    assert "window has closed since" in command(midwatch, "finish", "last", "--yes", status=1)
    assert written(prod) == [("delete", "jobs")]


def test_restoring_a_skip_says_that_the_node_runs(midwatch, prod):
    prod.load([objects.node("a")])
    add_plan(prod)
    midwatch.connect(prod=prod)
    do(midwatch, "skip-node", "plan/k3s", "--node", "a", "--yes")
    prod.api.patch_status(objects.PLANS, "k3s", objects.NAMESPACE, {"applying": None})
    assert "start at once on: a." in command(midwatch, "restore", "last", "--yes")
