"""A large upgrade under way: of every 50 nodes, one has failed and four are running."""

import hashlib
import time
from concurrent.futures import ThreadPoolExecutor

from lab import objects, plan_jobs
from lab.controller import Settings
from lab.documents import format_time

PLAN = "k3s"
HASH = hashlib.sha224(b"v1.34.1-k3s1").hexdigest()
DONE_LABEL = f"plan.upgrade.cattle.io/{PLAN}"
NAMESPACE = objects.NAMESPACE
FAILURE = "cp: write error: No space left on device"


def name_of(index):
    return f"node-{index:05d}"


def fate_of(index):
    return {0: "Failed", 1: "Running", 2: "Running", 3: "Running", 4: "Running"}.get(
        index % 50, "Succeeded"
    )


def fill(cluster, count):
    """Return the pods that are running."""
    plan = objects.plan(PLAN, concurrency=count, drain={"force": True})
    unfinished = [name_of(index) for index in range(count) if fate_of(index) != "Succeeded"]
    plan["status"] = {"latestHash": HASH, "latestVersion": "v1.34.1-k3s1", "applying": unfinished}
    (plan,) = cluster.load([plan])
    with ThreadPoolExecutor(4) as pool:
        pods = pool.map(lambda index: _add_node(cluster, plan, index), range(count))
        return [pod for index, pod in enumerate(pods) if fate_of(index) == "Running"]


def churn(cluster, pods, rate, seconds):
    """Write to Nodes and Pods in turn, each time to a field that midwatch keeps."""
    started = time.monotonic()
    writes = 0
    while time.monotonic() < started + seconds:
        pod = pods[writes // 2 % len(pods)]
        if writes % 2:
            pod["status"]["containerStatuses"][0]["restartCount"] += 1
            change = {"containerStatuses": pod["status"]["containerStatuses"]}
            cluster.api.patch_status("pods", pod["metadata"]["name"], NAMESPACE, change)
        else:
            change = {"conditions": _node_conditions(f"heartbeat {time.time_ns()}")}
            cluster.api.patch_status("nodes", pod["spec"]["nodeName"], None, change)
        writes += 1
        time.sleep(max(0, started + writes / rate - time.monotonic()))


def _node_conditions(message):
    healthy = {"MemoryPressure": "False", "DiskPressure": "False", "PIDPressure": "False"}
    times = {"lastHeartbeatTime": format_time(), "lastTransitionTime": "2025-01-01T00:00:00Z"}
    return [
        {"type": kind, "status": status, "reason": f"Kubelet{kind}", "message": message, **times}
        for kind, status in {**healthy, "Ready": "True"}.items()
    ]


def _node(index):
    done = fate_of(index) == "Succeeded"
    node = objects.node(name_of(index), labels={DONE_LABEL: HASH} if done else None)
    node["spec"] = {"unschedulable": not done}
    digests = [hashlib.sha256(bytes([(index + n) % 200])).hexdigest() for n in range(25)]
    node["status"] |= {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "conditions": _node_conditions("the kubelet is posting its status"),
        "images": [
            {"names": [f"images.test/app@sha256:{each}", f"images.test/app:{each}"], "sizeBytes": 9}
            for each in digests
        ],
    }
    return node


def _job_status(fate):
    now = format_time()
    endings = {
        "Failed": ["FailureTarget", "Failed"],
        "Succeeded": ["SuccessCriteriaMet", "Complete"],
    }
    conditions = [
        {"type": kind, "status": "True", "lastTransitionTime": now}
        for kind in endings.get(fate, [])
    ]
    counts = {
        "Failed": {"failed": 3},
        "Running": {"active": 1},
        "Succeeded": {"succeeded": 1, "completionTime": now},
    }
    return {"startTime": now, "conditions": conditions, **counts[fate]}


def _container_status(container, fate):
    now = format_time()
    ended = {"exitCode": int(fate == "Failed"), "startedAt": now, "finishedAt": now}
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": f"sha256:{HASH}",
        "ready": fate == "Running",
        "restartCount": 0,
        "state": {"running": {"startedAt": now}} if fate == "Running" else {"terminated": ended},
    }


def _add_node(cluster, plan, index):
    api, fate = cluster.api, fate_of(index)
    job = api.create(plan_jobs.build(plan, api.create(_node(index)), Settings(legacy=False)))
    name = job["metadata"]["name"]
    api.patch_status(objects.JOBS, name, NAMESPACE, _job_status(fate))

    pod = {"apiVersion": "v1", "kind": "Pod", **job["spec"]["template"]}
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": job["metadata"]["uid"]}
    pod_name = f"{name[:57]}x{index:05d}"
    pod["metadata"] |= {"name": pod_name, "namespace": NAMESPACE, "ownerReferences": [owner]}
    pod["spec"]["nodeName"] = name_of(index)
    api.create(pod)

    if fate != "Succeeded":
        cluster.kubelet.log(NAMESPACE, pod_name, "drain").append("drained")
        cluster.kubelet.log(NAMESPACE, pod_name, "drain").end()
        log = cluster.kubelet.log(NAMESPACE, pod_name, "upgrade")
        log.append(FAILURE if fate == "Failed" else "upgrading")
        if fate == "Failed":
            log.end()
    status = {
        "phase": fate,
        "initContainerStatuses": [_container_status(pod["spec"]["initContainers"][0], "Succeeded")],
        "containerStatuses": [_container_status(pod["spec"]["containers"][0], fate)],
    }
    return api.patch_status("pods", pod_name, NAMESPACE, status)
