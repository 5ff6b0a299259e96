"""`capture` writes a dump that is diagnosed as the cluster was."""

import pytest

from lab import CHECKOUT, objects
from lab.verdicts import Case
from lab.watching import ended, upgrade_in_progress

CASES = [
    "wins-plan-drift",
    "drain-pdb",
    "plan-secret-missing",
    "wmco-console-buffer",
    "skip-files-left",
]


def verdict(report):
    def gist(finding):
        fields = ("id", "severity", "cluster", "subject", "nodes", "summary", "actions", "evidence")
        return [finding[field] for field in fields]

    progress = [
        [each[key] for key in ("name", "state", "done", "total")] for each in report["rollouts"]
    ]
    return report.status, progress, [gist(each) for each in report["findings"]]


@pytest.mark.parametrize("name", CASES)
def test_a_capture_is_diagnosed_as_the_live_cluster(midwatch, prod, local, tmp_path, name):
    contexts = {}
    for folder, cluster in zip(Case(name).clusters, (prod, local), strict=False):
        cluster.load(folder, shift=True)
        contexts[folder.name] = cluster
    midwatch.connect(contexts)
    assert midwatch.run("capture", tmp_path / "night", "--all-contexts").returncode == 0
    live = midwatch.check("--all-contexts")
    assert live["findings"]
    assert verdict(midwatch.check("--from", tmp_path / "night")) == verdict(live)


def test_what_was_forbidden_stays_so_in_a_capture(midwatch, prod, tmp_path):
    prod.load(upgrade_in_progress(["a"]))
    rule = {"apiGroups": ["upgrade.cattle.io"], "resources": ["plans"], "verbs": ["list"]}
    prod.grant("alice", [rule])
    midwatch.connect(prod=prod.context("alice"))
    assert midwatch.run("capture", tmp_path / "night").returncode == 3
    report = midwatch.check("--from", tmp_path / "night")
    unseen = {each["resource"]: each["why"] for each in report["clusters"][0]["unseen"]}
    assert (report.status, unseen["nodes"]) == (3, "forbidden")


def test_no_name_leads_a_write_out_of_the_folder(midwatch, prod, proxy, tmp_path):
    failed = {"phase": "Failed", "containerStatuses": [ended("upgrade", 1)]}
    prod.load(upgrade_in_progress(["a"], lambda _: failed))
    prod.kubelet.log(objects.NAMESPACE, "pod-a", "upgrade").append("failed")
    midwatch.connect({"../../escaped": prod})
    inside = tmp_path / "deep" / "down" / "night"
    assert midwatch.run("capture", inside).returncode == 0
    written = [path for path in tmp_path.rglob("*") if path.suffix in (".yaml", ".log")]
    assert any(path.name == "upgrade.log" for path in written)
    assert all(inside in path.parents for path in written)


def test_an_earlier_capture_is_not_overwritten(midwatch, prod, tmp_path):
    midwatch.connect(prod=prod)
    assert midwatch.run("capture", tmp_path / "night").returncode == 0
    again = midwatch.run("capture", tmp_path / "night")
    assert again.returncode == 2 and "exists" in again.stderr


def test_the_first_capture_format_opens(midwatch):
    report = midwatch.check("--from", CHECKOUT / "tests" / "formats" / "capture-1")
    assert report["notices"] == [] and report.findings("disk-full")
