"""place-skip-files and remove-skip-files, with the Plan's own script run on scratch folders."""

import subprocess

import pytest

from lab import objects
from lab.acting import changes, command, do
from lab.faults import Drop, Hold, LoseReply, once
from lab.node_agent import Run

MANIFESTS = "/host/var/lib/rancher/rke2/server/manifests"
SERVER = {"node-role.kubernetes.io/control-plane": "true"}
NOTE = "midwatch.cattle.io/skip-files"
GO = ("--yes", "-n", objects.NAMESPACE)
RKE2 = "v1.33.5+rke2r1"


@pytest.fixture
def hosts(midwatch, upgrading, tmp_path):
    """A folder for each node, on which the node agent runs the command of any pod."""

    def run(pod):
        (container,) = pod["spec"]["containers"]
        folder = str(tmp_path / pod["spec"]["nodeName"])
        args = [folder if word == MANIFESTS else word for word in container["args"]]
        assert folder in args
        result = subprocess.run([*container["command"], *args], capture_output=True, text=True)
        return {"upgrade": Run((result.stdout + result.stderr).splitlines(), result.returncode)}

    upgrading.agent.script = run
    roles = {"s1": SERVER, "s2": SERVER, "worker": None}
    upgrading.load([objects.node(name, version=RKE2, labels=roles[name]) for name in roles])
    for name in roles:
        (tmp_path / name).mkdir()
    midwatch.connect(prod=upgrading)
    return tmp_path


def files(hosts):
    return sorted(str(path.relative_to(hosts)) for path in hosts.glob("*/*.skip"))


def notes(cluster):
    nodes = cluster.api.list("nodes")
    return [each["metadata"].get("annotations", {}).get(NOTE, "").split(" ")[0] for each in nodes]


def test_files_are_placed_and_removed_on_the_servers(midwatch, upgrading, hosts):
    (hosts / "s1" / "rke2-multus.yaml").write_text("kept")
    text = do(midwatch, "place-skip-files", "--image", "mirror.test/busybox:1", *GO)
    assert "done node s1" in text and "done node s2" in text
    assert files(hosts) == ["s1/rke2-multus.yaml.skip", "s2/rke2-multus.yaml.skip"]
    assert notes(upgrading) == ["placed", "placed", ""]
    (container,) = upgrading.agent.started[0]["spec"]["containers"]
    assert container["image"] == "mirror.test/busybox:1"
    assert container["securityContext"] == {"privileged": True, "runAsUser": 0}
    assert "multus" not in container["args"][1]

    do(midwatch, "remove-skip-files", *GO)
    assert files(hosts) == [] and (hosts / "s1" / "rke2-multus.yaml").read_text() == "kept"
    assert notes(upgrading) == ["removed", "removed", ""]
    assert not upgrading.api.list(objects.PLANS)


def test_a_node_that_fails_is_named_and_the_plan_still_goes(midwatch, upgrading, hosts):
    (hosts / "s1").rmdir()
    text = do(midwatch, "place-skip-files", *GO, status=1)
    assert "failed node s1" in text and "done node s2" in text
    assert notes(upgrading) == ["", "placed", ""]
    assert not upgrading.api.list(objects.PLANS)


def test_each_write_survives_a_kill_and_a_lost_reply(midwatch, upgrading, proxy, hosts):
    """One run is killed after each of its four writes in turn, and finished by the next."""
    front = proxy(upgrading)
    midwatch.connect(prod=front)
    words = ("do", "place-skip-files", "--manifest", "rke2-canal.yaml", *GO)
    for _ in range(4):
        hold = Hold(reply=True)
        front.rule = once(changes, hold)
        child = midwatch.spawn(*words, "--context", "prod")
        hold.wait_reached(90)
        child.kill()
        child.wait()
        hold.release(Drop())
        words = ("finish", "last", "--yes")
    command(midwatch, *words)
    assert files(hosts) == ["s1/rke2-canal.yaml.skip", "s2/rke2-canal.yaml.skip"]
    assert not upgrading.api.list(objects.PLANS)

    front.rule = lambda request: LoseReply() if changes(request) else None
    do(midwatch, "remove-skip-files", "--manifest", "rke2-canal.yaml", *GO)
    assert files(hosts) == [] and not upgrading.api.list(objects.PLANS)


def test_a_name_must_be_a_plain_file_name(midwatch, prod):
    prod.load([objects.node("s1", version=RKE2, labels=SERVER)])
    midwatch.connect(prod=prod)
    for name in ("../x.yaml", "a b", "$(NAME)", "a;b", "-f", "*", "x.yaml.skip"):
        text = do(midwatch, "place-skip-files", f"--manifest={name}", *GO, status=1)
        assert "is not a manifest's file name" in text
    assert not prod.audit.writes()


def test_files_that_a_running_upgrade_needs_are_not_removed(midwatch, prod):
    prod.load("skip-files-healthy/harvester", shift=True)
    midwatch.connect(prod=prod)
    assert "needs the files" in do(midwatch, "remove-skip-files", "--yes", status=1)
    assert not prod.audit.writes()
