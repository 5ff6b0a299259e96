"""Ending the night with `stop`, and backing a node out of its drain."""

import pytest

from lab.acting import answer, changes, do, flat
from lab.builders.core import merged
from lab.faults import Hold, once
from lab.objects import JOBS, PLANS
from lab.running import (
    MEANS,
    TONIGHT,
    Run,
    assert_finished,
    assert_held,
    come_to_rest,
    free_nodes,
    leftovers,
)
from lab.screens import wait_for_words, write_config
from lab.waiting import stays, wait_for

STOP = ("stop", "plan/agents", "--yes")


def start_stop(midwatch, *flags):
    return midwatch.spawn("do", *STOP, *flags, "--context", "prod", "--timeout", "2m")


def assert_safe_to_leave(child):
    text = flat("".join(child.communicate(timeout=150)))
    assert child.returncode == 0 and "none can start: it is safe to leave" in text, text
    return text


@pytest.mark.parametrize("means", MEANS)
def test_stop_holds_waiting_and_failed_nodes_and_sees_a_running_one_out(
    midwatch, serving, stage, means
):
    night = stage(servers=0, workers=3)
    night.stall(*night.nodes)
    night.deny_write()
    serving.load(night.plans())
    failed = serving.wait_failed("agents")
    failed_node = failed["metadata"]["labels"]["upgrade.cattle.io/node"]
    (running,) = set(night.wait_started(2)) - {failed_node}

    child = start_stop(midwatch, *MEANS[means])
    wait_for(lambda: serving.plan("agents")["status"]["applying"] == [running], "the holds")
    assert child.poll() is None
    night.let_finish()
    assert f"left to finish: {running}" in assert_safe_to_leave(child)

    # This would run the failed node again, had it kept its slot.
    serving.api.delete(JOBS, failed["metadata"]["name"], serving.namespace)
    poke = {"metadata": {"annotations": {"example.cattle.io/poke": "1"}}}
    serving.api.patch(PLANS, "agents", serving.namespace, poke)
    stays(lambda: len(night.witness.attempts) == 2, "no new attempt", 1)
    assert (night.upgraded(), night.cordoned()) == ([running], [failed_node])


def test_stop_all_holds_every_plan(midwatch, serving, stage):
    night = stage(servers=2, workers=0)
    night.stall(*night.nodes)
    (servers,) = night.plans()
    idle = merged(servers, {"metadata": {"name": "idle"}, "spec": {"concurrency": 0}})
    serving.load([servers, idle])
    (running,) = night.wait_started(1)

    child = midwatch.spawn("do", "stop", "--all", "--yes", "--context", "prod", "--timeout", "2m")
    wait_for(lambda: "the term of servers" in leftovers(night), "the hold", 60)
    night.let_finish()
    text = "".join(child.communicate(timeout=150))
    assert child.returncode == 0, text
    assert {"the term of servers", "the term of idle"} <= set(leftovers(night))
    assert_held(night, [running])


def test_the_console_stops_all_and_sees_the_running_node_out(midwatch, serving, stage):
    night = stage(servers=0, workers=3, concurrency=1)
    night.stall(*night.nodes)
    serving.load(night.plans())
    (running,) = night.wait_started(1)
    console = midwatch.console(size=(100, 40))
    console.wait_for(r"0/3")
    console.wait_gone("syncing")

    console.type(":stop-all\r")
    answer(console, "yes")
    wait_for(lambda: "the term of agents" in leftovers(night), "the hold", 60)
    night.let_finish()
    wait_for_words(console, "safe to leave")
    assert_held(night, [running])


@pytest.mark.parametrize("means", MEANS)
def test_a_node_that_gets_its_slot_during_a_stop_finishes(midwatch, serving, stage, proxy, means):
    night = stage(servers=0, workers=3, concurrency=1)
    night.stall(*night.nodes)
    serving.load(night.plans())
    (first,) = night.wait_started(1)
    front = proxy(serving)
    midwatch.connect(prod=front)
    hold = Hold()
    front.rule = once(changes, hold)
    child = start_stop(midwatch, *MEANS[means])
    hold.wait_reached(60)

    night.let_finish(first)
    second = night.wait_started(2)[1]
    serving.wait_running("agents", second)
    hold.release()
    wait_for(lambda: free_nodes(serving) == [second], f"all but {second} to be held")
    night.let_finish(second)
    assert_safe_to_leave(child)
    assert come_to_rest(night) == sorted([first, second])
    assert (len(night.witness.attempts), night.cordoned()) == (2, [])


@pytest.mark.parametrize("means", MEANS)
def test_stop_ends_a_run_that_is_just_letting_a_node_in(midwatch, serving, stage, proxy, means):
    """Its write is slow on the way. Nothing may start after the stop has called it safe."""
    night = stage(servers=0, workers=2)
    front = proxy(serving)
    midwatch.connect(prod=front, direct=serving)
    hold = Hold()

    def lets_in(request):
        is_release = b'"plan.upgrade.cattle.io/agents":null' in request.body
        is_admission = "/plans/" in request.path and b"w-01" in request.body
        return changes(request) and (is_release or is_admission)

    front.rule = once(lets_in, hold)
    run = Run(midwatch, *TONIGHT, *MEANS[means])
    hold.wait_reached(60)
    assert "it is safe to leave" in do(midwatch, *STOP, context="direct")
    hold.release()
    assert "somebody has stopped the run" in run.end(1)
    assert_held(night, [])


def test_abort_backs_a_node_out_of_a_drain_that_really_hangs(midwatch, serving, stage):
    night = stage(servers=1, workers=2)
    night.block_drain("w-01")
    write_config(midwatch, "limits: {drain: 1s}")
    refusal = Run(midwatch, *TONIGHT).end(1)
    assert "--accept drain-blocked" in refusal and serving.audit.writes() == []

    accepted = (*TONIGHT, "--accept", "drain-blocked:w-01")
    assert "shop/ledger" in Run(midwatch, *accepted).end(1)
    assert night.cordoned() == ["w-01"]
    do(midwatch, "abort-node", "plan/agents", "--node", "w-01", "--yes", "--timeout", "1s")
    assert (night.cordoned(), serving.pods("agents"), serving.jobs("agents")) == ([], [], [])
    assert serving.app_pods("ledger", "w-01")
    assert_held(night, ["cp-1", "w-01"])
    assert ["w-01"] in [each["nodes"] for each in midwatch.check().findings("hold-left")]

    assert "w-01 (aborted)" in Run(midwatch, *TONIGHT).end(1)
    assert night.upgraded() == ["cp-1", "w-02"]
    serving.api.delete("poddisruptionbudgets.policy", "ledger", "shop")
    do(midwatch, "unskip-node", "plan/agents", "--node", "w-01", "--yes", "--timeout", "1s")
    Run(midwatch, *TONIGHT).end(0)
    assert_finished(night)


def test_an_upgrade_that_has_begun_is_not_aborted(midwatch, serving, stage):
    night = stage(servers=0, workers=2, concurrency=1)
    night.stall(*night.nodes)
    assert "Creates Plan" in do(midwatch, "apply-plan", *TONIGHT, "--yes", "--timeout", "1s")
    node = serving.wait_running("agents")["spec"]["nodeName"]
    words = ("abort-node", "plan/agents", "--node", node, "--yes")
    assert "the upgrade itself has begun" in do(midwatch, *words, status=1)
    assert leftovers(night) == [f"the cordon of {node}"]
