"""From the command to a full picture."""

import fcntl
import itertools
import os
import pty
import queue
import select
import socket
import statistics
import struct
import subprocess
import termios
import threading
import time
from collections import Counter

from lab import kubeconfig, programs
from lab.servers import Server, cut

from .gauges import (
    SIZE,
    cpu_percent,
    cpu_seconds,
    heading,
    mebibytes,
    p95,
    report,
    run,
    seconds_until,
)

LISTS = ["api/v1/nodes", "api/v1/pods", "apis/batch/v1/jobs", "apis/upgrade.cattle.io/v1/plans"]
RUNS = 5
ROUND_TRIP = 0.15


def curl(cluster, paths, url=None):
    command = ["curl", "--silent", "--fail", "--compressed", "--user-agent", "bench"]
    command += ["--noproxy", "*", "--cacert", cluster.authority.root.certificate]
    command += ["--header", f"Authorization: Bearer {kubeconfig.TOKENS['lab']}"]
    return command + [f"{url or cluster.url}/{path}" for path in paths]


def measure_lists(cluster):
    size = len(subprocess.run(curl(cluster, LISTS), capture_output=True, check=True).stdout)
    report("the four lists", size / 1e6, "MB")
    kubectl = [programs.find("kubectl"), f"--kubeconfig={cluster.lab_kubeconfig}", "get"]
    seconds, _, peak = run(
        [*kubectl, "nodes,pods,jobs,plans", "-A", "-o", "json"], {"HOME": str(cluster.folder)}
    )
    report("kubectl: fetching them", seconds, "s")
    report("kubectl: peak memory", peak, "MiB")


def open_console(midwatch, progress, *options):
    """Return the console and the seconds that it took to show the progress and the cause."""
    script = 'read -r _; exec "$0" "$@"'
    terminal = midwatch.terminal("sh", "-c", script, midwatch.binary, *options, size=SIZE)
    started = time.monotonic()
    terminal.keys("Enter")
    whole = rf"(?s)\A(?!.*syncing).*{progress}.*the disk is full"
    return terminal, seconds_until(terminal, whole, started)


def forget_history(midwatch):
    """It would know the cause beforehand."""
    for path in midwatch.state_folder.glob("history/*"):
        path.unlink()


def time_start(midwatch, upgrade, *options):
    forget_history(midwatch)
    terminal, seconds = open_console(midwatch, f"{upgrade.done}/{upgrade.nodes}", *options)
    figures = seconds, cpu_seconds(terminal.pid), mebibytes(terminal.pid)
    terminal.close()
    return figures


def measure_start(midwatch, upgrade):
    """In turns with curl, since a shared machine's speed drifts."""
    fetching = curl(upgrade.cluster, LISTS)
    turns = [(run(fetching)[0], *time_start(midwatch, upgrade)) for _ in range(RUNS)]
    fetched, seconds, cpu, peak = zip(*turns, strict=True)
    report("curl: fetching the four lists", statistics.median(fetched), "s")
    report("midwatch: start to progress and root cause", statistics.median(seconds), "s")
    report("midwatch: CPU until then", statistics.median(cpu), "s")
    report("midwatch: memory until then", statistics.median(peak), "MiB")
    return max(seconds)


def _wait_for_output(master, wanted):
    started, seen = time.monotonic(), b""
    while wanted not in seen:
        assert select.select([master], [], [], 30)[0], seen
        seen += os.read(master, 1 << 16)
    return (time.monotonic() - started) * 1000


def measure_first_keys(midwatch, loading_seconds):
    """On a bare terminal, since asking tmux for its screen takes as long as the answer."""
    frames, answers = [], []
    for _ in range(RUNS):
        forget_history(midwatch)
        master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", SIZE[1], SIZE[0], 0, 0))
        env = {**midwatch.env, "TERM": "xterm-256color"}
        with subprocess.Popen([midwatch.binary], stdin=slave, stdout=slave, env=env) as child:
            frames.append(_wait_for_output(master, b"Overview"))
            until = time.monotonic() + loading_seconds + 1
            for key, sign in itertools.cycle([(b"?", b"COMMAND"), (b"9", b"SERVER")]):
                if time.monotonic() > until:
                    break
                time.sleep(0.05)
                os.write(master, key)
                answers.append(_wait_for_output(master, sign))
            child.kill()
        os.close(master)
        os.close(slave)
    report("midwatch: first frame", statistics.median(frames), "ms")
    report("midwatch: a key's answer while loading, median", statistics.median(answers), "ms")
    report("midwatch: the same, p95", p95(answers), "ms")
    report(f"midwatch: the same, worst of {len(answers)}", max(answers), "ms")


def count_requests(midwatch, upgrade):
    mark = upgrade.cluster.audit.mark()
    time_start(midwatch, upgrade)
    requests = upgrade.cluster.audit.requests(mark)
    lists = [each for each in requests if each.verb == "list"]
    first_pages = Counter(each.uri for each in lists if "continue=" not in each.uri)
    broad = [
        each
        for each in lists
        if each.resource in ("pods", "events") and "Selector=" not in each.uri
    ]
    report("midwatch: feeds", len(first_pages), "")
    report("midwatch: lists", sum(first_pages.values()), "")
    report("midwatch: further pages", len(lists) - sum(first_pages.values()), "")
    report("midwatch: watches", sum(each.verb == "watch" for each in requests), "")
    report("midwatch: lists of pods or Events without a selector", len(broad), "")


def _carry_late(source, sink):
    in_flight = queue.SimpleQueue()

    def deliver():
        try:
            while (parcel := in_flight.get())[1]:
                time.sleep(max(0, parcel[0] - time.monotonic()))
                sink.sendall(parcel[1])
        except OSError:
            pass
        cut(sink)

    threading.Thread(target=deliver, daemon=True).start()
    try:
        while data := source.recv(1 << 18):
            in_flight.put((time.monotonic() + ROUND_TRIP / 2, data))
    except OSError:
        pass
    in_flight.put((0, b""))


def measure_distant_start(midwatch, upgrade):
    cluster = upgrade.cluster

    def relay(client):
        time.sleep(ROUND_TRIP)  # TCP's own handshake.
        with socket.create_connection(("127.0.0.1", cluster.port)) as server:
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_carry_late, args=(server, client), daemon=True).start()
            _carry_late(client, server)

    line = Server(relay)
    url = f"https://127.0.0.1:{line.port}"
    path = kubeconfig.write(
        midwatch.home / "distant", {"far": kubeconfig.Context(url, cluster.authority)}
    )
    report("curl: over a 150 ms round trip", run(curl(cluster, LISTS, url))[0], "s")
    report(
        "midwatch: start over a 150 ms round trip",
        time_start(midwatch, upgrade, "--kubeconfig", path)[0],
        "s",
    )
    line.close()


def measure_forty_clusters(midwatch, upgrade):
    """One server stands for all: under forty names, to a user who may not read its identity."""
    heading(f"40 clusters of {upgrade.nodes} nodes")
    reading = {"verbs": ["get", "list", "watch"]}
    groups = {each.name.partition(".")[2] for each in upgrade.cluster.api.discover()} - {""}
    core = {"apiGroups": [""], "resources": ["nodes", "pods", "pods/log", "events"], **reading}
    upgrade.cluster.grant(
        "alice", [core, {"apiGroups": sorted(groups), "resources": ["*"], **reading}]
    )
    contexts = {}
    for number in range(40):
        context = contexts[f"c{number}"] = upgrade.cluster.context("alice")
        context.cluster = {
            "server": upgrade.cluster.url,
            "tls-server-name": f"c{number}.test",
            "insecure-skip-tls-verify": True,
        }
    path = kubeconfig.write(midwatch.home / "forty", contexts)
    progress = f"40 live.*{40 * upgrade.done}/{40 * upgrade.nodes}"
    terminal, seconds = open_console(midwatch, progress, "--kubeconfig", path, "--all-contexts")
    report("midwatch: start to progress and root cause", seconds, "s")
    time.sleep(10)
    report("midwatch: CPU, idle", cpu_percent(terminal.pid, lambda: time.sleep(15)), "%")
    report("midwatch: peak memory", mebibytes(terminal.pid), "MiB")
    terminal.close()
