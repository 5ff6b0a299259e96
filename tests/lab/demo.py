"""Record the built-in demo: the wins incident beside a healthy upgrade, its fix and recovery."""

import re
import tempfile
import time
from pathlib import Path

from . import CHECKOUT, acting
from .acting import WINS
from .incidents import rke2_upgrade, staged
from .node_agent import HANG, Run
from .program import Midwatch
from .recordings import leave, recordings, rewritten
from .waiting import Loop, wait_for

DEMO = CHECKOUT / "src" / "demo" / "demo.jsonl.gz"
VERSION = "v1.31.8+rke2r1"
SERVERS, WORKERS = 3, 24
SECONDS_PER_NODE = 6
SECONDS_STUCK = 50


class SlowUpgrades:
    """Lets each upgrade container take a few seconds, so that there is something to watch."""

    def __init__(self, cluster):
        self._agent = cluster.agent
        self._wins = cluster.agent.script
        self._running = []
        cluster.agent.script = self._script
        self.loop = Loop(self._release)

    def _script(self, pod):
        if pod["metadata"]["labels"]["upgrade.cattle.io/plan"] == WINS:
            if failure := self._wins(pod):
                return failure
            run = Run(["installing rancher-wins", "restarting the rancher-wins service"], HANG)
        else:
            run = Run(["[INFO] replacing the rke2 binary"], HANG, VERSION)
        self._running.append((time.monotonic() + SECONDS_PER_NODE, pod))
        return {"drain": Run([f"node/{pod['spec']['nodeName']} drained"]), "upgrade": run}

    def _release(self):
        while self._running and self._running[0][0] < time.monotonic():
            self._agent.release(self._running.pop(0)[1])


def record(midwatch, prod):
    upgrades = SlowUpgrades(prod)
    rke2_upgrade(prod, SERVERS, WORKERS, VERSION)
    wait_for(lambda: len(prod.done_nodes("rke2-worker-plan")) >= 4, "the first workers", 90)

    console = midwatch.console("--context", "prod", "--context", "local")
    console.wait_for("plan-drift")
    time.sleep(SECONDS_STUCK)
    console.keys("R")
    acting.answer(console, WINS)
    console.wait_for("healed", timeout=90)
    wait_for(lambda: len(prod.done_nodes("rke2-worker-plan")) == WORKERS, "the workers", 180)
    time.sleep(5)
    leave(console)
    upgrades.loop.stop()


def anonymous(text):
    return re.sub(rb'"user":"[^"]*"', b'"user":"demo"', text)


def main():
    with tempfile.TemporaryDirectory() as folder, staged("wins") as clusters:
        midwatch = Midwatch(Path(folder))
        midwatch.connect(clusters)
        record(midwatch, clusters["prod"])
        (recording,) = recordings(midwatch)
        DEMO.write_bytes(rewritten(recording.read_bytes(), anonymous))
        midwatch.close()
    print(f"Wrote {DEMO.relative_to(CHECKOUT)}, {DEMO.stat().st_size} bytes; build to embed it.")


if __name__ == "__main__":
    main()
