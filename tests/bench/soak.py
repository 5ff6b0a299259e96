"""Eight hours on 500 nodes, in twenty minutes.

Every kubelet reports each five minutes, every node is upgraded four times with a new Job, pod and
log, one upgrade in 50 fails first, and the API server restarts four times.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from lab.objects import JOBS, NAMESPACE, PLANS
from lab.recordings import leave, recordings

from . import shapes
from .fill import WRITERS, Upgrade
from .gauges import SIZE, cpu_seconds, heading, mebibytes, report, run

NODES, AT_ONCE, ROLLOUTS = 500, 10, 4
WAVES = ROLLOUTS * NODES // AT_ONCE
HEARTBEATS_PER_WAVE = NODES * 8 * 12 // WAVES
SECONDS = 20 * 60


class Night:
    def __init__(self, cluster, pool):
        self.api = cluster.api
        self.cluster = cluster
        self.upgrade = Upgrade(cluster)
        self.each = lambda work, items: list(pool.map(work, items))
        self.nodes = self.each(
            lambda index: self.api.create(shapes.node(index, True)), range(NODES)
        )
        self.api.patch(PLANS, shapes.PLAN, NAMESPACE, {"spec": {"concurrency": AT_ONCE}})

    def begin_rollout(self, number):
        self.hash = shapes.digest(number)
        self.upgrade.plan = self.api.patch_status(
            PLANS, shapes.PLAN, NAMESPACE, {"latestHash": self.hash}
        )

    def wave(self, number):
        first = number * AT_ONCE % NODES
        nodes = self.nodes[first : first + AT_ONCE]
        self.upgrade.apply_to([node["metadata"]["name"] for node in nodes])
        failed = (
            [self.upgrade.start_work(nodes[0], "Failed", [shapes.FAILURE])]
            if number % 5 == 0
            else []
        )
        beats = range(number * HEARTBEATS_PER_WAVE, (number + 1) * HEARTBEATS_PER_WAVE)
        self.each(self._beat, beats[::2])
        self.each(self._remove, failed)
        pods = self.each(self._start, nodes)
        self.each(self._beat, beats[1::2])
        self.each(self._finish, pods)
        self.each(self._remove, pods)

    def _beat(self, number):
        change = {"conditions": shapes.node_conditions()}
        self.api.patch_status("nodes", shapes.name_of(number % NODES), None, change)

    def _start(self, node):
        lines = [f"+ sha256sum /opt/part-{part} {os.urandom(32).hex()}" for part in range(60)]
        self.api.patch("nodes", node["metadata"]["name"], None, {"spec": {"unschedulable": True}})
        return self.upgrade.start_work(node, "Running", lines)

    def _finish(self, pod):
        name, node = pod["metadata"]["name"], pod["spec"]["nodeName"]
        self.cluster.kubelet.log(NAMESPACE, name, "upgrade").end()
        self.api.patch_status("pods", name, NAMESPACE, shapes.pod_status(pod, "Succeeded"))
        status = shapes.job_status("Succeeded")
        del status["startTime"]
        self.api.patch_status(
            JOBS, pod["metadata"]["ownerReferences"][0]["name"], NAMESPACE, status
        )
        done = {
            "metadata": {"labels": {shapes.DONE_LABEL: self.hash}},
            "spec": {"unschedulable": None},
        }
        self.api.patch("nodes", node, None, done)

    def _remove(self, pod):
        self.api.delete(JOBS, pod["metadata"]["ownerReferences"][0]["name"], NAMESPACE)
        self.api.delete("pods", pod["metadata"]["name"], NAMESPACE, gracePeriodSeconds=0)


def soak(midwatch, cluster):
    heading("Eight hours on 500 nodes, in twenty minutes")
    with ThreadPoolExecutor(WRITERS) as pool:
        night = Night(cluster, pool)
        console = midwatch.console(size=SIZE)
        console.wait_for("500/500")
        started = time.monotonic()
        for wave in range(WAVES):
            if wave % (WAVES // ROLLOUTS) == 0:
                night.begin_rollout(wave)
            if wave % (WAVES // ROLLOUTS) == 20:
                cluster.restart()
            night.wave(wave)
            time.sleep(max(0, started + (wave + 1) * SECONDS / WAVES - time.monotonic()))
            if (wave + 1) % (WAVES // 8) == 0:
                hour = f"after hour {(wave + 1) * 8 // WAVES}"
                report(f"{hour}: memory", mebibytes(console.pid, "VmRSS"), "MiB")
                report(f"{hour}: descriptors", len(os.listdir(f"/proc/{console.pid}/fd")), "")
    console.wait_for("500/500")
    took = time.monotonic() - started
    report("it took", took / 60, "min")
    report("CPU", 100 * cpu_seconds(console.pid) / took, "%")
    leave(console)

    (recording,) = recordings(midwatch)
    report("the recording", recording.stat().st_size / 1e6, "MB")
    moments = [f"+{round(took * part / 20)}s" for part in range(1, 20)]
    seeks = [
        run([midwatch.binary, "report", "-o", "json", "--at", at], midwatch.env)[0]
        for at in moments
    ]
    report(f"opening it at a given moment, worst of {len(seeks)}", max(seeks), "s")
