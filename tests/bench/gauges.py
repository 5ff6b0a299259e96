"""Time, CPU and memory of a program that is running."""

import re
import time
from pathlib import Path


def cpu_seconds(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in tasks) / 1e9


def cpu_percent(pid, activity):
    """The share of one core that the process takes while `activity` runs."""
    started, used = time.monotonic(), cpu_seconds(pid)
    activity()
    return 100 * (cpu_seconds(pid) - used) / (time.monotonic() - started)


def peak_mebibytes(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def seconds_of(activity):
    started = time.monotonic()
    activity()
    return time.monotonic() - started


def seconds_until(terminal, pattern, started, timeout=120):
    """Each look at the screen costs a few milliseconds, which the result includes."""
    while not re.search(pattern, terminal.screen()):
        waited = time.monotonic() - started
        assert waited < timeout, f"no {pattern!r} on this screen:\n{terminal.screen()}"
        time.sleep(min(0.05, waited / 20))
    return time.monotonic() - started
