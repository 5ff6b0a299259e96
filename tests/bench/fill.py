"""A large upgrade under way on a real API server."""

import time
from concurrent.futures import ThreadPoolExecutor

from lab.objects import JOBS, NAMESPACE, PLANS

from . import shapes
from .shapes import FAILURE, PLAN, fate_of, name_of

WRITERS = 4


class Upgrade:
    def __init__(self, cluster):
        self.cluster = cluster
        self.nodes = 0
        #: The pods that are running.
        self.running = []
        (self.plan,) = cluster.load([shapes.plan([])])

    @property
    def done(self):
        return sum(fate_of(index) == "Succeeded" for index in range(self.nodes))

    def grow(self, count):
        self.cluster.api.disconnect()
        with ThreadPoolExecutor(WRITERS) as pool:
            pods = list(pool.map(self._add_node, range(self.nodes, count)))
        self.running += [pod for pod in pods if pod["status"]["phase"] == "Running"]
        self.nodes = count
        self.apply_to([name_of(index) for index in range(count) if fate_of(index) != "Succeeded"])
        self.cluster.api.patch(PLANS, PLAN, NAMESPACE, {"spec": {"concurrency": count // 10}})
        self._let_the_server_rest()

    def apply_to(self, names):
        self.cluster.api.patch_status(PLANS, PLAN, NAMESPACE, {"applying": names})

    def mark(self, name, value):
        self.cluster.api.patch(
            "nodes", name, None, {"metadata": {"labels": {shapes.DONE_LABEL: value}}}
        )

    def start_work(self, node, fate, lines):
        """Make the node's Job and Pod, with its logs. Return the Pod."""
        api = self.cluster.api
        job = api.create(shapes.job(self.plan, node))
        api.patch_status(JOBS, job["metadata"]["name"], NAMESPACE, shapes.job_status(fate))
        pod = api.create(shapes.pod(job, node["metadata"]["name"]))
        name = pod["metadata"]["name"]
        if fate != "Succeeded":
            self.cluster.kubelet.log(NAMESPACE, name, "drain").append("drained")
            self.cluster.kubelet.log(NAMESPACE, name, "drain").end()
            self.cluster.kubelet.log(NAMESPACE, name, "upgrade").append(*lines)
        if fate == "Failed":
            self.cluster.kubelet.log(NAMESPACE, name, "upgrade").end()
        return api.patch_status("pods", name, NAMESPACE, shapes.pod_status(pod, fate))

    def add_unrelated_pods(self, count):
        def add(number):
            metadata = {"name": f"web-{number}", "namespace": "shop"}
            spec = {
                "nodeName": name_of(number % self.nodes),
                "containers": [{"name": "web", "image": "web"}],
            }
            self.cluster.api.create(
                {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
            )

        self.cluster.api.disconnect()
        self.cluster.add_namespace("shop")
        with ThreadPoolExecutor(WRITERS) as pool:
            list(pool.map(add, range(count)))
        self._let_the_server_rest()

    def touch(self, number):
        """A Node's Ready message and a Pod's restart count, in turn. midwatch keeps both."""
        pod = self.running[number // 2 % len(self.running)]
        if number % 2:
            statuses = pod["status"]["containerStatuses"]
            statuses[0]["restartCount"] += 1
            self.cluster.api.patch_status(
                "pods", pod["metadata"]["name"], NAMESPACE, {"containerStatuses": statuses}
            )
        else:
            change = {"conditions": shapes.node_conditions(f"ready ({time.time_ns()})")}
            self.cluster.api.patch_status("nodes", pod["spec"]["nodeName"], None, change)

    def move(self, number):
        """A node is marked done, and the next write takes that back."""
        pod = self.running[number // 2 % len(self.running)]
        self.mark(pod["spec"]["nodeName"], "older" if number % 2 else shapes.HASH)

    def _add_node(self, index):
        fate = fate_of(index)
        node = self.cluster.api.create(shapes.node(index, fate == "Succeeded"))
        return self.start_work(node, fate, [FAILURE if fate == "Failed" else "upgrading"])

    def _let_the_server_rest(self):
        time.sleep(5)


def at_rate(write, rate, seconds):
    started = time.monotonic()
    for number in range(rate * seconds):
        time.sleep(max(0, started + number / rate - time.monotonic()))
        write(number)
