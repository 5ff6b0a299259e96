"""Fill a lab, measure each program on it in turn, and print a table."""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from lab import kubeconfig
from lab.cluster import Cluster
from lab.program import Midwatch

from . import fill
from .gauges import cpu_percent, peak_mebibytes, seconds_of, seconds_until

SIZE = (200, 50)
LISTS = ["api/v1/nodes", "api/v1/pods", "apis/batch/v1/jobs", "apis/upgrade.cattle.io/v1/plans"]
SAMPLES = 9


def report(what, value, unit):
    print(f"{what:<52}{value:>10.3g} {unit}" if value < 100 else f"{what:<52}{value:>10.0f} {unit}")


def measure_curl(cluster):
    command = ["curl", "--silent", "--fail", "--compressed", "--user-agent", "bench"]
    command += ["--noproxy", "*", "--cacert", cluster.authority.root.certificate]
    command += ["--header", f"Authorization: Bearer {kubeconfig.TOKENS['lab']}"]
    command += [f"{cluster.url}/{path}" for path in LISTS]

    def fetch():
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    report("curl: the four lists", statistics.median(seconds_of(fetch) for _ in range(3)), "s")


def measure_running(name, terminal, cluster, pods, seconds, write):
    """`write(number)` changes the cluster, and returns a pattern that the screen will then show."""
    time.sleep(3)
    report(f"{name}: CPU, idle", cpu_percent(terminal.pid, lambda: time.sleep(seconds)), "%")
    busy = cpu_percent(terminal.pid, lambda: fill.churn(cluster, pods, 50, seconds))
    report(f"{name}: CPU at 50 writes a second", busy, "%")
    delays = []
    for number in range(SAMPLES):
        time.sleep(0.7)
        started = time.monotonic()
        delays.append(seconds_until(terminal, write(number), started))
    report(f"{name}: write to screen, median of {SAMPLES}", statistics.median(delays), "s")
    report(f"{name}: write to screen, worst of {SAMPLES}", max(delays), "s")
    report(f"{name}: peak memory", peak_mebibytes(terminal.pid), "MiB")
    terminal.close()


def measure_midwatch(midwatch, cluster, pods, count, seconds):
    done = sum(fill.fate_of(index) == "Succeeded" for index in range(count))
    cluster.audit.reset()
    terminal = midwatch.terminal("sh", "-c", 'read -r _; exec "$0"', midwatch.binary, size=SIZE)
    started = time.monotonic()
    terminal.keys("Enter")
    report("midwatch: first frame", seconds_until(terminal, "Overview", started), "s")
    cause = f"(?s){done}/{count}.*disk-full"
    report("midwatch: progress and root cause", seconds_until(terminal, cause, started), "s")

    def finish_a_node(number):
        change = {"metadata": {"labels": {fill.DONE_LABEL: fill.HASH}}}
        cluster.api.patch("nodes", pods[number]["spec"]["nodeName"], None, change)
        return f"{done + number + 1}/{count}"

    measure_running("midwatch", terminal, cluster, pods, seconds, finish_a_node)


def measure_k9s(midwatch, cluster, pods, count, seconds):
    # It would otherwise ask GitHub for its latest version.
    settings = Path(midwatch.env["XDG_CONFIG_HOME"]) / "k9s" / "config.yaml"
    settings.parent.mkdir()
    settings.write_text("k9s:\n  skipLatestRevCheck: true\n")
    started = time.monotonic()
    terminal = midwatch.terminal("k9s", "-A", "--splashless", "-c", "pods", size=SIZE)
    report("k9s: the pod table", seconds_until(terminal, counted(count), started), "s")

    def add_a_pod(number):
        metadata = {"name": f"extra-{number}", "namespace": fill.NAMESPACE}
        spec = {"containers": [{"name": "c", "image": "images.test/app"}]}
        cluster.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
        return counted(count + number + 1)

    measure_running("k9s", terminal, cluster, pods, seconds, add_a_pod)


def counted(number):
    return rf"\[({number}|{number:,})\]"


def measure_log(midwatch):
    line = 'time="2025-05-22T15:08:33Z" level=info msg="copied /opt/part-{} to the host"\n'
    path = midwatch.home / "large.log"
    with path.open("w") as log:
        log.writelines(line.format(number) for number in range(1_250_000))
        log.write(fill.FAILURE + "\n")

    def check():
        assert midwatch.check("--from", path).findings("disk-full")

    megabytes = path.stat().st_size / 1e6
    report(f"midwatch: a {megabytes:.0f} MB log file through all rules", seconds_of(check), "s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--seconds", type=int, default=15, help="for each CPU figure")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, Cluster("bench") as cluster:
        midwatch = Midwatch(Path(folder))
        midwatch.connect(bench=cluster)
        print(f"Filling the lab with {options.nodes} nodes, each with a Job and a Pod", flush=True)
        pods = fill.fill(cluster, options.nodes)
        measure_curl(cluster)
        measure_midwatch(midwatch, cluster, pods, options.nodes, options.seconds)
        if shutil.which("k9s"):
            measure_k9s(midwatch, cluster, pods, options.nodes, options.seconds)
        else:
            print("k9s is not on PATH, and was not measured")
        measure_log(midwatch)
        midwatch.close()


main()
