"""`wait`, for runbooks and pipelines."""

import json

from lab import objects
from lab.watching import HASH, ended, upgrade_in_progress

LABEL = "plan.upgrade.cattle.io/k3s"


def label(cluster, node, value=HASH):
    cluster.api.patch("nodes", node, None, {"metadata": {"labels": {LABEL: value}}})
    info = {"nodeInfo": {"kubeletVersion": "v1.34.1+k3s1"}}
    cluster.api.patch_status("nodes", node, None, info)


def read_until(child, text):
    seen = ""
    while text not in seen:
        line = child.stdout.readline()
        assert line, f"it ended without saying {text!r}:\n{seen}"
        seen += line
    return seen


def test_it_rides_out_an_outage_and_names_skipped_nodes(midwatch, prod):
    prod.load(upgrade_in_progress(["a", "b", "c"]))
    midwatch.connect(prod=prod)
    child = midwatch.spawn("wait", "plan/k3s", "--timeout", "2m")
    read_until(child, "0/3")
    label(prod, "a")
    read_until(child, "1/3")
    prod.kill()
    read_until(child, "stale")
    prod.start()
    label(prod, "b", "disabled")
    label(prod, "c")
    assert "skipped: b" in read_until(child, "complete: k3s (2/2, 1 skipped)")
    assert child.wait(30) == 0


def test_a_stuck_rollout_exits_1_with_json_lines(midwatch, prod):
    failed = {"phase": "Failed", "containerStatuses": [ended("upgrade", 1)]}
    prod.load(upgrade_in_progress(["a"], lambda _: failed))
    prod.kubelet.log(objects.NAMESPACE, "pod-a", "upgrade").append("No space left on device")
    midwatch.connect(prod=prod)
    result = midwatch.run("wait", "-o", "json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [each["finding"]["id"] for each in lines if each["type"] == "finding"] == ["disk-full"]
    assert (result.returncode, lines[-1]["result"], lines[-1]["exit"]) == (1, "stuck", 1)


def test_complete_true_is_not_believed_over_the_nodes(midwatch, prod):
    prod.load(upgrade_in_progress(["a"]))
    status = {"applying": None, "conditions": [{"type": "Complete", "status": "True"}]}
    prod.api.patch_status(objects.PLANS, "k3s", objects.NAMESPACE, status)
    midwatch.connect(prod=prod)
    result = midwatch.run("wait", "k3s", "--timeout", "5s")
    assert result.returncode in (1, 4) and "0/1" in result.stdout


def test_a_terminal_gets_a_bar_and_a_timeout_exits_4(midwatch, prod):
    prod.load(upgrade_in_progress(["a", "b"]))
    label(prod, "a")
    midwatch.connect(prod=prod)
    terminal = midwatch.console("wait", "--timeout", "4s")
    assert terminal.wait_exit() == 4
    assert b"[############............] 1/2 nodes" in terminal.raw()


def test_a_misspelt_rollout_exits_2(midwatch, prod):
    prod.load(upgrade_in_progress(["a"]))
    midwatch.connect(prod=prod)
    result = midwatch.run("wait", "plan/k4s")
    assert result.returncode == 2 and "cannot find plan/k4s" in result.stdout


def test_a_cluster_that_never_answers_exits_3(midwatch, prod, proxy):
    gone = proxy(prod)
    midwatch.connect(prod=gone)
    gone.stop()
    assert midwatch.run("wait", "--timeout", "2s").returncode == 3
