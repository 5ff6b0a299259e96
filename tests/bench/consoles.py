"""midwatch and k9s, once they are running."""

import shutil
import time
from pathlib import Path

from lab.objects import NAMESPACE

from .fill import at_rate
from .gauges import SIZE, cpu_percent, mebibytes, p95, report, seconds_until
from .starts import open_console

SECONDS = 20
SAMPLES = 20


def measure_running(name, terminal, upgrade, write):
    """`write(number)` changes the cluster, and returns a pattern that the screen will then show."""
    time.sleep(10)
    upgrade.cluster.api.disconnect()
    report(f"{name}: CPU, idle", cpu_percent(terminal.pid, lambda: time.sleep(SECONDS)), "%")
    busy = cpu_percent(terminal.pid, lambda: at_rate(upgrade.touch, 50, SECONDS))
    report(f"{name}: CPU at 50 writes a second", busy, "%")
    busy = cpu_percent(terminal.pid, lambda: at_rate(upgrade.move, 50, SECONDS // 2))
    report(f"{name}: the same, where each write changes a node's phase", busy, "%")

    time.sleep(5)
    delays = []
    for number in range(SAMPLES):
        time.sleep(1)
        started = time.monotonic()
        delays.append(seconds_until(terminal, write(number), started))
    report(f"{name}: write to screen, p95 of {SAMPLES}", p95(delays) * 1000, "ms")
    report(f"{name}: peak memory", mebibytes(terminal.pid), "MiB")
    terminal.close()


def measure_midwatch(midwatch, upgrade):
    def finish_or_reopen(number):
        upgrade.move(number)
        return f"{upgrade.done + (number + 1) % 2}/{upgrade.nodes}"

    terminal, _ = open_console(midwatch, f"{upgrade.done}/{upgrade.nodes}")
    measure_running("midwatch", terminal, upgrade, finish_or_reopen)


def measure_k9s(midwatch, upgrade):
    if not shutil.which("k9s"):
        print("  k9s is not on PATH, and was not measured")
        return

    def counted(number):
        return rf"\[({number}|{number:,})\]"

    def add_or_remove_a_pod(number):
        if number % 2:
            upgrade.cluster.api.delete("pods", "extra", NAMESPACE)
        else:
            metadata = {"name": "extra", "namespace": NAMESPACE}
            spec = {"containers": [{"name": "app", "image": "app"}]}
            upgrade.cluster.api.create(
                {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
            )
        return counted(upgrade.nodes + (number + 1) % 2)

    # It would otherwise ask GitHub for its latest version.
    settings = Path(midwatch.env["XDG_CONFIG_HOME"]) / "k9s" / "config.yaml"
    settings.parent.mkdir(exist_ok=True)
    settings.write_text("k9s:\n  skipLatestRevCheck: true\n")
    started = time.monotonic()
    terminal = midwatch.terminal("k9s", "-A", "--splashless", "-c", "pods", size=SIZE)
    report(
        "k9s: start to its pod table", seconds_until(terminal, counted(upgrade.nodes), started), "s"
    )
    measure_running("k9s", terminal, upgrade, add_or_remove_a_pod)
