"""The Job that the system-upgrade-controller makes for one node of a Plan."""

import hashlib
import json
import posixpath

from . import plan_rules
from .objects import HOSTNAME

CONTROLLER = "system-upgrade-controller"
PREFIX = "upgrade.cattle.io/"
APPLIED = "objectset.rio.cattle.io/applied"
KUBECTL_IMAGE = "rancher/kubectl:v1.30.3"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PRIVILEGED = {"privileged": True, "capabilities": {"add": ["CAP_SYS_BOOT"]}}
HOST_PROCESS = {"windowsOptions": {"hostProcess": True, "runAsUserName": "NT AUTHORITY\\SYSTEM"}}


def build(plan, node, settings):
    metadata, spec, status = plan["metadata"], plan["spec"], plan["status"]
    node_name = node["metadata"]["name"]
    labels = {
        PREFIX + "controller": CONTROLLER,
        PREFIX + "exclusive": json.dumps(spec.get("exclusive", False)),
        PREFIX + "node": node_name,
        PREFIX + "plan": metadata["name"],
        PREFIX + "version": status["latestVersion"],
        plan_rules.done_label(plan): status["latestHash"],
        **_without(metadata.get("labels", {}), ["cattle.io/"]),
    }
    private = ["cattle.io/"] if settings.legacy else ["cattle.io/", "kubectl.kubernetes.io/"]
    annotations = _without(metadata.get("annotations", {}), private)
    template = {
        "metadata": {"labels": labels, "annotations": annotations},
        "spec": _pod_spec(plan, node, labels, settings.legacy),
    }
    delay = plan_rules.delay_seconds(plan)
    ttl = int(max(settings.ttl, delay + 60)) if delay else settings.ttl
    name = f"apply-{metadata['name']}-on-{node_name.split('.')[0]}-with-{status['latestHash']}"
    owner = {
        "apiVersion": plan["apiVersion"],
        "kind": "Plan",
        "name": metadata["name"],
        "uid": metadata["uid"],
        "controller": True,
        "blockOwnerDeletion": False,
    }
    own_annotations = {
        PREFIX + "ttl-seconds-after-finished": str(ttl),
        # The server fills in defaults, so a changed template is only visible against this.
        APPLIED: hashlib.sha256(json.dumps(template, sort_keys=True).encode()).hexdigest(),
    }
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "name": _shorten(name),
            "namespace": metadata["namespace"],
            "labels": labels,
            "annotations": {**annotations, **own_annotations},
            "ownerReferences": [owner],
        },
        "spec": {
            "activeDeadlineSeconds": _deadline(spec, settings),
            "backoffLimit": settings.backoff_limit,
            "completions": 1,
            "parallelism": int(plan_rules.hostname(node) in status.get("applying", [])),
            "podReplacementPolicy": "TerminatingOrFailed",
            "ttlSecondsAfterFinished": ttl,
            "template": template,
        },
    }


def _without(mapping, fragments):
    return {k: v for k, v in mapping.items() if not any(part in k for part in fragments)}


def _shorten(name):
    if len(name) < 64:
        return name
    keep = 57 if name[56].isalnum() else 56
    return f"{name[:keep]}-{hashlib.sha256(name.encode()).hexdigest()[: 62 - keep]}"


def _deadline(spec, settings):
    seconds = spec.get("jobActiveDeadlineSecs", -1)
    if seconds == 0 and not settings.legacy:
        return None
    return seconds if seconds > 0 else settings.deadline


def _among(key, value):
    return {"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}


def _pod_spec(plan, node, labels, legacy):
    spec = plan["spec"]
    windows = not legacy and node["metadata"]["labels"].get("kubernetes.io/os") == "windows"
    context = spec["upgrade"].get("securityContext", HOST_PROCESS if windows else PRIVILEGED)
    rival = PREFIX + ("exclusive" if spec.get("exclusive") else "plan")
    here = _among(HOSTNAME, plan_rules.hostname(node))
    apart = {"labelSelector": _among(rival, labels[rival]), "topologyKey": HOSTNAME}
    cordoned = {
        "key": "node.kubernetes.io/unschedulable",
        "operator": "Exists",
        "effect": "NoSchedule",
    }
    return {
        "affinity": {
            "nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [here]}},
            "podAntiAffinity": {REQUIRED: [apart]},
        },
        "containers": [_container(plan, "upgrade", spec["upgrade"], context)],
        "dnsPolicy": "ClusterFirstWithHostNet",
        "hostIPC": True,
        "hostNetwork": True,
        "hostPID": True,
        "imagePullSecrets": spec.get("imagePullSecrets"),
        "initContainers": list(_init_containers(plan, node, windows, legacy)),
        "priorityClassName": spec.get("priorityClassName"),
        "restartPolicy": "Never",
        "serviceAccountName": spec.get("serviceAccountName"),
        "tolerations": [cordoned, *spec.get("tolerations", [])],
        "volumes": list(_volumes(spec, legacy)),
    }


def _init_containers(plan, node, windows, legacy):
    spec = plan["spec"]
    forced = HOST_PROCESS if windows else None
    volumes = spec["upgrade"].get("volumes", [])
    if "prepare" in spec:
        # v0.14 gives `prepare` the mounts and the security context of `upgrade`.
        source = spec["upgrade" if legacy else "prepare"]
        prepare = {**spec["prepare"], "volumes": source.get("volumes", [])}
        yield _container(plan, "prepare", prepare, forced or source.get("securityContext"))
    if "drain" in spec or spec.get("cordon"):
        verb = "drain" if "drain" in spec else "cordon"
        args = [verb, node["metadata"]["name"]]
        if verb == "drain":
            args += _drain_flags(spec["drain"])
        kubectl = {"image": KUBECTL_IMAGE, "args": args, "volumes": volumes}
        yield _container(plan, verb, kubectl, forced)


def _drain_flags(drain):
    flags = ["--pod-selector", f"!{PREFIX}controller"]
    if drain.get("ignoreDaemonSets", True):
        flags.append("--ignore-daemonsets")
    if drain.get("deleteLocalData", True) and drain.get("deleteEmptydirData", True):
        flags.append("--delete-emptydir-data")
    if drain.get("force"):
        flags.append("--force")
    for field, flag in (("timeout", "--timeout"), ("gracePeriod", "--grace-period")):
        if field in drain:
            flags += [flag, str(drain[field])]
    if drain.get("disableEviction"):
        flags.append("--disable-eviction=true")
    return flags


def _volumes(spec, legacy):
    yield {"name": "host-root", "hostPath": {"path": "/", "type": "Directory"}}
    items = [
        {"path": part, "fieldRef": {"fieldPath": f"metadata.{part}"}}
        for part in ("labels", "annotations")
    ]
    yield {"name": "pod-info", "downwardAPI": {"items": items}}
    for secret in spec.get("secrets", []):
        optional = None if legacy else secret.get("ignoreUpdates", False)
        source = {"secretName": secret["name"], "optional": optional}
        yield {"name": _shorten(f"secret-{secret['name']}"), "secret": source}
    for volume in spec["upgrade"].get("volumes", []):
        yield {"name": volume["name"], "hostPath": {"path": volume["source"]}}


def _mounts(plan, source):
    yield {"name": "host-root", "mountPath": "/host"}
    yield {"name": "pod-info", "mountPath": "/run/system-upgrade/pod", "readOnly": True}
    for secret in plan["spec"].get("secrets", []):
        path = posixpath.join("/run/system-upgrade/secrets", secret.get("path") or secret["name"])
        yield {"name": _shorten(f"secret-{secret['name']}"), "mountPath": path, "readOnly": True}
    for volume in source.get("volumes", []):
        yield {"name": volume["name"], "mountPath": volume["destination"]}


def _environment(plan, source):
    fields = {"NODE_NAME": "spec.nodeName", "POD_NAME": "metadata.name", "POD_UID": "metadata.uid"}
    for name, path in fields.items():
        yield {"name": f"SYSTEM_UPGRADE_{name}", "valueFrom": {"fieldRef": {"fieldPath": path}}}
    yield from source.get("envs", [])
    yield {"name": "SYSTEM_UPGRADE_PLAN_NAME", "value": plan["metadata"]["name"]}
    yield {"name": "SYSTEM_UPGRADE_PLAN_LATEST_HASH", "value": plan["status"]["latestHash"]}
    yield {"name": "SYSTEM_UPGRADE_PLAN_LATEST_VERSION", "value": plan["status"]["latestVersion"]}


def _container(plan, name, source, security_context):
    image = source["image"]
    if ":" not in image.rpartition("/")[2]:
        image += ":" + plan["status"]["latestVersion"]
    return {
        "name": name,
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "command": source.get("command"),
        "args": source.get("args"),
        "env": list(_environment(plan, source)),
        "envFrom": source.get("envFrom"),
        "securityContext": security_context,
        "volumeMounts": list(_mounts(plan, source)),
    }
