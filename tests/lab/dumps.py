"""Write a case's cluster as each collector would have, and pack it as people send it."""

import json
import shutil
from collections import defaultdict

import yaml

from . import documents

# A few minutes after anything in the case that the layout tests use.
CAPTURED = "2024-07-18T11:41:07Z"
FORMATS = {"folder": None, "zip": "zip", "tar": "tar", "tar.gz": "gztar"}


class Cluster:
    """The objects and logs of one folder of a case."""

    def __init__(self, folder):
        self.objects = documents.objects_in(folder)
        self.logs = {
            (*path.parts[-3:-1], path.stem): path.read_text()
            for path in sorted(folder.glob("logs/*/*/*.log"))
        }

    def lists(self, *kinds):
        """Yields (namespace, group, plural, objects), of the given kinds or of all."""
        found = defaultdict(list)
        for each in self.objects:
            if not kinds or each["kind"] in kinds:
                group = each["apiVersion"].rpartition("/")[0]
                found[namespace_of(each), group, each["kind"].lower() + "s"].append(each)
        return [(*key, objects) for key, objects in found.items()]


def namespace_of(each):
    return each["metadata"].get("namespace", "")


def write(root, files):
    """`files` maps a path to bytes, to text, or to data that is saved as its extension says."""
    for name, contents in files.items():
        if not isinstance(contents, (str, bytes)):
            contents = as_json(contents) if name.endswith(".json") else as_yaml(contents)
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return root


def pack(folder, form):
    if FORMATS[form] is None:
        return folder
    return shutil.make_archive(str(folder), FORMATS[form], folder.parent, folder.name)


def as_yaml(data):
    return yaml.safe_dump(json.loads(json.dumps(data)), width=1000)


def as_json(data):
    return json.dumps(data, indent=4) + "\n"


def plain_list(objects):
    return {"apiVersion": "v1", "items": objects, "kind": "List"}


def untyped(each):
    return {key: value for key, value in each.items() if key not in ("apiVersion", "kind")}


def typed_list(objects):
    first = objects[0]
    items = [untyped(each) for each in objects]
    return {"kind": first["kind"] + "List", "apiVersion": first["apiVersion"], "items": items}


def stamped(log, flags=""):
    return "".join(f"2024-07-18T11:29:24.123456789Z {flags}{line}\n" for line in log.splitlines())


def marked(namespace, pod, container, log):
    title = f"logs for container {container} of pod {namespace}/{pod} ===="
    return f"==== START {title}\n{log}==== END {title}\n"


def cluster_info(cluster):
    files = {"default/pods.json": {"kind": "PodList", "apiVersion": "v1", "items": []}}
    for namespace, _, plural, objects in cluster.lists("Node", "Pod", "Deployment", "Event"):
        files[f"{namespace}/{plural}.json".lstrip("/")] = typed_list(objects)
    for (namespace, pod, container), log in cluster.logs.items():
        other = marked(namespace, pod, "other", "Error: No space left on device\n")
        files[f"{namespace}/{pod}/logs.txt"] = marked(namespace, pod, container, log) + other
    return files


def must_gather(cluster):
    files = {"timestamp": "2024-07-18 11:39:00.1 +0000 UTC m=+0.1\n"}
    files["timestamp"] += "2024-07-18 13:41:07.5 +0200 CEST m=+127.5\n"
    for namespace, group, plural, objects in cluster.lists():
        if namespace:
            files[f"namespaces/{namespace}/{group or 'core'}/{plural}.yaml"] = plain_list(objects)
        for each in objects:
            name = each["metadata"]["name"]
            if plural == "pods":
                files[f"namespaces/{namespace}/pods/{name}/{name}.yaml"] = each
            elif not namespace:
                files[f"cluster-scoped-resources/{group or 'core'}/{plural}/{name}.yaml"] = each
    for (namespace, pod, container), log in cluster.logs.items():
        folder = f"namespaces/{namespace}/pods/{pod}/{container}/{container}/logs"
        files[f"{folder}/current.log"] = ""
        files[f"{folder}/current.insecure.log"] = stamped(log)
        files[f"{folder}/previous.log"] = ""
    return {f"registry-example-must-gather-sha256-0a1b/{name}": files[name] for name in files}


def harvester_bundle(cluster):
    files = {
        "metadata.yaml": f'bundleversion: 0.1.0\nbundlecreatedat: "{CAPTURED}"\n',
        "bundleGenerationError.log": "Error: failed to get node bundle: permission denied\n",
        "nodes/node-1.zip": b"PK\x05\x06" + bytes(18),
    }
    for namespace, _, plural, objects in cluster.lists():
        place = f"namespaced/{namespace}" if namespace else "cluster"
        nulled = [
            {**e, "metadata": {**e["metadata"], "deletionTimestamp": "null"}} for e in objects
        ]
        files[f"yamls/{place}/{objects[0]['apiVersion']}/{plural}.yaml"] = plain_list(nulled)
    for (namespace, pod, container), log in cluster.logs.items():
        files[f"logs/{namespace}/{pod}/{container}.log"] = stamped(log)
    return files


def rancher_collector(cluster):
    missing = 'error: the server doesn\'t have a resource type "machines"\n'
    files = {
        "versions": "k3s version v1.29.6+k3s2\n",
        "systeminfo/date": "Thu Jul 18 11:41:07 UTC 2024\n",
        "journald/k3s": "Jul 18 11:00:00 k3s[1]: open /x: permission denied\n",
        "k3s/kubectl/nodes": "NAME STATUS\nnode-1 Ready\n",
        "k3s/kubectl/nodes.json": plain_list(cluster.lists("Node")[0][-1]),
        "k3s/kubectl/rancher-prov/machines.cluster.x-k8s.io": missing,
    }
    for (namespace, pod, _), log in cluster.logs.items():
        files[f"k3s/podlogs/{namespace}-{pod}"] = log
        files[f"k3s/podlogs/{namespace}-{pod}-previous"] = (
            "Error from server (BadRequest): previous terminated container not found\n"
        )
    return files


def rancher_agent(cluster):
    """As the collector saves a node that cannot reach the API: the runtime's own files."""
    files = {"systeminfo/date": "Thu Jul 18 11:41:07 AM UTC 2024\n"}
    for (namespace, pod, container), log in cluster.logs.items():
        files[f"k3s/podlogs/{namespace}_{pod}_0a1b/{container}/0.log"] = stamped(log, "stderr F ")
    return files


def capi_artifacts(cluster):
    files = {"machines/node-1/kubelet.log": "open /x: permission denied\n"}
    for each in cluster.objects:
        path = f"resources/{namespace_of(each)}/{each['kind']}/{each['metadata']['name']}.yaml"
        files[path.replace("//", "/")] = untyped(each) if each["apiVersion"] == "v1" else each
    for (namespace, pod, container), log in cluster.logs.items():
        files[f"logs/{namespace}/owner/{pod}/{container}.log"] = log
        files[f"logs/{namespace}/owner/{pod}/{container}-log-metadata.json"] = {"pod": pod}
    return {f"clusters/bootstrap/{name}": files[name] for name in files}


def troubleshoot(cluster):
    files = {"jobs/default.json": "[]", "pods-errors.json": ["forbidden"]}
    for namespace, group, plural, objects in cluster.lists():
        if plural == "plans":
            files[f"custom-resources/{plural}.{group}/{namespace}.yaml"] = objects
        elif plural == "jobs":
            files[f"{plural}/{namespace}.json"] = [untyped(each) for each in objects]
        else:
            files[f"{plural}/{namespace}".rstrip("/") + ".json"] = typed_list(objects)
    for (namespace, pod, container), log in cluster.logs.items():
        files[f"pods/logs/{namespace}/{pod}/{container}.log"] = log
        files[f"pods/logs/{namespace}/{pod}/{container}-logs-errors.log"] = "no previous log\n"
    return {f"cluster-resources/{name}": files[name] for name in files}
