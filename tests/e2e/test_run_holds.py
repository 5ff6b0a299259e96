"""A hold among other people: owners, colleagues, and nodes that come or are skipped."""

import re
import shlex

import pytest

from lab import CHECKOUT
from lab.acting import do
from lab.faults import Hold, once
from lab.night import NEW
from lab.objects import PLANS
from lab.program import Midwatch
from lab.running import (
    MEANS,
    TONIGHT,
    Run,
    assert_finished,
    assert_held,
    come_to_rest,
    free_nodes,
    leftovers,
    rollout,
)
from lab.screens import wait_for_words
from lab.waiting import wait_for
from lab.watching import watch

DONE_LABEL = "plan.upgrade.cattle.io/agents"


@pytest.fixture
def colleague(tmp_path, serving):
    """Another midwatch, with a home of its own."""
    program = Midwatch(tmp_path / "colleague")
    program.connect(prod=serving)
    yield program
    program.close()


def test_a_plan_that_fleet_keeps_overwriting_is_held_for_all_to_see(
    midwatch, colleague, serving, stage
):
    night = stage(servers=0, workers=3, concurrency=1)
    night.stall(*night.nodes)
    owner = night.hand_to_owner(night.plans())
    (first,) = night.wait_started(1)
    run = Run(midwatch, "plan/agents")
    run.wait_for(lambda: len(leftovers(night)) > 3, "the holds")
    serving.api.patch(PLANS, "agents", serving.namespace, {"spec": {"concurrency": 0}})
    wait_for(lambda: owner.overwrites, "the owner to put the Plan back")

    assert "is running Plan agents" in Run(colleague, "plan/agents").end(1)
    seen = rollout(colleague.check(), "agents")
    assert (seen["state"], seen["held"], seen["total"]) == ("paused", 2, 3) and seen["driver"]
    wait_for_words(watch(colleague, serving), "2 held")
    assert_held(night, [first])

    night.let_finish()
    run.end(0)
    assert_finished(night)
    rest = [[node] for node in night.nodes if node != first]
    assert night.witness.keeps_to([[first], *rest], gap=1)


def test_nodes_that_are_done_stay_held_for_a_new_version_until_they_are_let_in(
    midwatch, serving, stage
):
    """The last upgrade's Jobs are still there, and a restarted controller handles them again."""
    night = stage(servers=0, workers=2)
    serving.load(night.plans("v1.33.6+k3s1"))
    wait_for(lambda: len(serving.done_nodes("agents")) == 2, "the last upgrade", 90)
    night.witness.forget()
    night.stall("w-01")
    run = Run(midwatch, *TONIGHT, *MEANS["label"])
    run.wait_for(lambda: night.witness.nodes, "the canary's start")
    serving.controller.start()
    assert_held(night, ["w-01"])
    night.let_finish()
    run.end(0)
    assert_finished(night)


@pytest.mark.parametrize("means", MEANS)
def test_a_node_that_joins_waits_its_turn_and_a_skipped_one_is_left_alone(midwatch, stage, means):
    night = stage(servers=0, workers=2, concurrency=1)
    night.label("w-02", {DONE_LABEL: "disabled"})
    night.stall("w-01")
    run = Run(midwatch, *TONIGHT, *MEANS[means])
    run.wait_for(lambda: night.witness.nodes, "the canary's start")
    night.join("w-03")
    run.wait_for(lambda: "w-03" not in free_nodes(night.cluster), "the new node was held")
    night.let_finish()

    assert ("A node that joins can start" in run.end(0)) == (means == "label")
    assert_finished(night, but=["w-02"])
    assert night.witness.keeps_to([["w-01"], ["w-03"]], gap=1)
    assert night.cluster.api.get("nodes", "w-02")["metadata"]["labels"][DONE_LABEL] == "disabled"


def test_a_node_that_joins_and_starts_is_reported(midwatch, stage):
    night = stage(servers=0, workers=2, concurrency=2)
    night.stall("w-01", "w-03")
    run = Run(midwatch, *TONIGHT, *MEANS["label"])
    run.wait_for(lambda: night.witness.nodes, "the canary's start")
    with run.suspended():
        night.join("w-03")
        night.cluster.wait_running("agents", "w-03")
    night.let_finish()
    assert "w-03 has started in Plan agents without being let in" in run.end(0)
    assert night.witness.keeps_to([["w-01", "w-03"], ["w-02"]], gap=1)


def test_a_term_that_is_overwritten_gives_way_to_labels(midwatch, serving, stage):
    night = stage(servers=0, workers=2, concurrency=1)
    night.stall("w-01")
    run = Run(midwatch, *TONIGHT)
    run.wait_for(lambda: night.witness.nodes, "the canary's start")
    assert serving.kubectl("apply", "-f", midwatch.home / "tonight.yaml").returncode == 0
    assert "held by label" in run.end(1)
    night.let_finish()
    assert come_to_rest(night) == ["w-01"]


def test_a_version_that_comes_as_the_run_ends_stays_held(midwatch, serving, stage, proxy):
    """The run has judged the old version complete, and its read of the Plan is slow."""
    night = stage(servers=0, workers=2)
    front = proxy(serving)
    midwatch.connect(prod=front)
    hold = Hold()

    def is_last_read(request):
        reads_plan = request.method == "GET" and request.path.endswith("/plans/agents")
        return reads_plan and night.upgraded() == night.nodes

    front.rule = once(is_last_read, hold)
    run = Run(midwatch, *TONIGHT)
    hold.wait_reached(90)
    serving.api.patch(PLANS, "agents", serving.namespace, {"spec": {"version": "v1.34.9+k3s1"}})
    hold.release()
    assert "another version" in run.end(1)
    assert "held_by_midwatch" in str(serving.plan("agents")["spec"]["nodeSelector"])


def manual_command(cluster, means):
    page = (CHECKOUT / "docs" / "run.md").read_text()
    (line,) = re.findall(rf"^# By {means}\..*\nkubectl (.*)$", page, re.MULTILINE)
    return shlex.split(line.replace("NAMESPACE", cluster.namespace).replace("NAME", "agents"))


@pytest.mark.parametrize("lifter", ["resume", "kubectl"])
@pytest.mark.parametrize("means", MEANS)
def test_a_hold_that_is_left_is_a_warning_until_it_is_lifted(midwatch, stage, means, lifter):
    night = stage(servers=0, workers=2)
    assert "out of time" in Run(midwatch, *TONIGHT, *MEANS[means], "--until", "1m", soak="5m").end(
        4
    )
    assert_held(night, [])
    report = midwatch.check()
    assert (report.status, [each["id"] for each in report["findings"]]) == (0, ["hold-left"])
    assert rollout(report, "agents")["target"].replace("-", "+") == NEW

    if lifter == "resume":
        assert midwatch.run("wait", "--timeout", "4s").returncode == 4
        do(midwatch, "resume", "plan/agents", "--yes", "--timeout", "1s")
    else:
        result = night.cluster.kubectl(*manual_command(night.cluster, means))
        assert result.returncode == 0, result.stderr
    assert come_to_rest(night) == night.nodes
    assert_finished(night)
