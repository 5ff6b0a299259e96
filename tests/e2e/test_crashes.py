"""Whatever step midwatch dies at, and whichever reply is lost, nothing is lost or done twice."""

import signal

import pytest

from lab import objects
from lab.acting import (
    add_job,
    add_plan,
    answer,
    changes,
    command,
    do,
    flat,
    get_plan,
    journal,
    patch_plan,
    uid,
)
from lab.faults import Answer, Drop, Hold, LoseReply, once

DONE_LABEL = "plan.upgrade.cattle.io/k3s"
# Each action of two writes: the node's label beforehand, and afterwards.
NODE_ACTIONS = {
    "retry-node": (None, None),
    "rerun-node": ("abc123", None),
    "skip-node": (None, "disabled"),
    "unskip-node": ("disabled", None),
    "mark-done": (None, "abc123"),
}
ACTIONS = ["recreate-plan", *NODE_ACTIONS]
# The write to stop at, and whether the server has acted on it.
MOMENTS = [(0, False), (0, True), (1, False), (1, True)]


class Scene:
    """One action's objects behind a proxy, which can be set up again for the next fault."""

    def __init__(self, midwatch, cluster, front, action):
        self.midwatch, self.cluster, self.front, self.action = midwatch, cluster, front, action
        self.words = [action, "plan/k3s", "--yes", "--timeout", "1s"]
        if action in NODE_ACTIONS:
            self.words += ["--node", "a"]
        cluster.load([objects.node("a")])
        midwatch.connect(prod=front)

    def set_up(self):
        api = self.cluster.api
        api.delete(objects.PLANS, "k3s", objects.NAMESPACE)
        self.before = add_plan(self.cluster)
        if self.action in NODE_ACTIONS:
            labels = {DONE_LABEL: NODE_ACTIONS[self.action][0]}
            api.patch("nodes", "a", None, {"metadata": {"labels": labels}})
            add_job(self.cluster)
        self.mark = self.cluster.audit.mark()

    def start_held(self, step, applied):
        hold = Hold(reply=applied)
        self.front.rule = once(changes, hold, skip=step)
        child = self.midwatch.spawn("do", *self.words, "--context", "prod")
        hold.wait_reached(60)
        return child, hold

    def kill_at(self, step, applied):
        child, hold = self.start_held(step, applied)
        child.kill()
        child.wait()
        hold.release(Drop())

    def assert_done_once(self):
        plan = get_plan(self.cluster)
        assert plan["spec"] == self.before["spec"]
        if self.action in NODE_ACTIONS:
            labels = self.cluster.api.get("nodes", "a")["metadata"]["labels"]
            assert labels.get(DONE_LABEL) == NODE_ACTIONS[self.action][1]
            assert not self.cluster.api.list(objects.JOBS)
        else:
            assert uid(plan) != uid(self.before)
        assert len(self.cluster.audit.writes(self.mark)) == 2


@pytest.fixture
def scene(midwatch, prod, proxy):
    return lambda action="recreate-plan": Scene(midwatch, prod, proxy(prod), action)


@pytest.mark.parametrize("action", ACTIONS)
def test_killed_at_each_step_it_is_finished_by_the_next_run(midwatch, scene, action):
    scene = scene(action)
    for step, applied in MOMENTS:
        scene.set_up()
        scene.kill_at(step, applied)
        assert "finish the interrupted" in do(midwatch, *scene.words)
        scene.assert_done_once()
    assert [entry["outcome"] for entry in journal(midwatch)] == ["done"] * len(MOMENTS)


@pytest.mark.parametrize("action", ACTIONS)
def test_each_lost_reply_is_checked_and_not_resent(midwatch, scene, action):
    scene = scene(action)
    for step in (0, 1):
        scene.set_up()
        scene.front.rule = once(changes, LoseReply(), skip=step)
        do(midwatch, *scene.words)
        scene.assert_done_once()


@pytest.mark.parametrize("action", ACTIONS)
def test_a_hangup_at_each_step_waits_for_the_writes(scene, action):
    scene = scene(action)
    for step in (0, 1):
        scene.set_up()
        child, hold = scene.start_held(step, applied=False)
        child.send_signal(signal.SIGHUP)
        hold.release()
        assert child.wait(60) == -signal.SIGHUP
        scene.assert_done_once()


def test_a_request_that_never_arrived_is_sent_again(midwatch, scene):
    scene = scene()
    for step, fault in [(0, Drop()), (1, Answer(404, "no such cluster")), (1, Answer(502))]:
        scene.set_up()
        scene.front.rule = once(changes, fault, skip=step)
        do(midwatch, *scene.words)
        scene.assert_done_once()


def test_killed_at_each_step_it_can_be_restored_instead(midwatch, prod, scene):
    scene = scene()
    for step, applied in MOMENTS:
        scene.set_up()
        scene.kill_at(step, applied)
        missing = get_plan(prod) is None
        text = command(midwatch, "restore", "last", "--yes", status=0 if missing else 1)
        assert missing or "nothing to restore" in text
        assert get_plan(prod)["spec"] == scene.before["spec"]
    assert "interrupted" not in [entry["outcome"] for entry in journal(midwatch)]


def test_the_console_offers_to_finish_what_a_hangup_cut_off(midwatch, prod, scene):
    scene = scene()
    scene.set_up()
    hold = Hold()
    scene.front.rule = once(changes, hold, skip=1)
    terminal = midwatch.console()
    terminal.wait_for("k3s")
    terminal.keys("R")
    answer(terminal, "k3s")
    hold.wait_reached()
    terminal.signal(signal.SIGHUP)
    terminal.wait_exit()
    hold.release(Drop())
    assert get_plan(prod) is None

    terminal = midwatch.console()
    terminal.wait_for("finish the interrupted recreate-plan")
    answer(terminal, "yes")
    terminal.wait_for("Enter goes back")
    scene.assert_done_once()


def test_a_second_midwatch_leaves_a_running_entry_alone(midwatch, scene):
    scene = scene()
    scene.set_up()
    child, hold = scene.start_held(1, applied=False)
    assert [entry["outcome"] for entry in journal(midwatch)] == ["running"]
    for word in ("finish", "restore"):
        assert "another midwatch" in command(midwatch, word, "last", "--yes", status=1)
    do(midwatch, "cordon", "node/a", "--yes")
    hold.release()
    assert child.wait(60) == 0
    assert [entry["action"] for entry in journal(midwatch)] == ["recreate-plan", "cordon"]


def test_another_command_tells_of_what_was_cut_off_and_does_not_finish_it(midwatch, prod, scene):
    scene = scene()
    scene.set_up()
    scene.kill_at(1, applied=False)
    namesake = objects.plan("k3s", namespace="elsewhere")
    prod.load([namesake])
    text = do(midwatch, "recreate-plan", "plan/elsewhere/k3s", "--yes", "--timeout", "1s")
    assert "was cut off; to finish it: midwatch finish" in text
    assert get_plan(prod) is None


def test_a_second_writer_wins_but_a_new_status_is_no_writer(prod, scene):
    def edit():
        return patch_plan(prod, {"spec": {"concurrency": 7}})

    def swap():
        prod.api.delete(objects.PLANS, "k3s", objects.NAMESPACE)
        return add_plan(prod)

    def remove():
        prod.api.delete(objects.PLANS, "k3s", objects.NAMESPACE)

    scene = scene()
    for race, complaint in [(edit, "has changed it"), (swap, "replaced"), (remove, "has deleted")]:
        scene.set_up()
        child, hold = scene.start_held(0, applied=False)
        theirs = race()
        hold.release()
        assert complaint in flat("".join(child.communicate(timeout=60)))
        assert child.returncode == 1
        assert get_plan(prod) == theirs

    scene.set_up()
    child, hold = scene.start_held(0, applied=False)
    prod.api.patch_status(objects.PLANS, "k3s", objects.NAMESPACE, {"applying": ["b"]})
    hold.release()
    assert child.wait(60) == 0
    assert uid(get_plan(prod)) != uid(scene.before)
