"""Objects of OpenShift's Machine API, its Windows operator, and its pools."""

import json

from .core import LONG_AGO, ago, condition, make, node, pod

API = "machine.openshift.io/v1beta1"
NAMESPACE = "openshift-machine-api"
WMCO = "windowsmachineconfig.openshift.io/"
MCO = "machineconfiguration.openshift.io/"


def _system(windows):
    return {"machine.openshift.io/os-id": "Windows"} if windows else {}


def machine_set(replicas=1, windows=False):
    spec = {"replicas": replicas, "template": {"metadata": {"labels": _system(windows)}}}
    return make("MachineSet", f"{NAMESPACE}/set", API, spec=spec)


def machine(name, phase, age=LONG_AGO, windows=False, address="10.0.0.9", labels=None, **status):
    status.update(phase=phase, lastUpdated=ago(age))
    status["addresses"] = [{"type": "InternalIP", "address": address}]
    if phase in ("Running", "Deleting"):
        status["nodeRef"] = {"name": f"{name}-node"}
    metadata = {"deletionTimestamp": ago(age)} if phase == "Deleting" else {}
    labels = {**_system(windows), **(labels or {})}
    body = {"owner": ("MachineSet", "set"), "metadata": metadata, "status": status}
    return make("Machine", f"{NAMESPACE}/{name}", API, labels, age=age, **body)


def windows_node(machine_name, version="10.16.0", desired="10.16.0", upgrading=False, **more):
    annotations = {WMCO + "version": version, WMCO + "desired-version": desired}
    annotations["machine.openshift.io/machine"] = f"{NAMESPACE}/{machine_name}"
    labels = {WMCO + "upgrading": "true"} if upgrading else {}
    more.update(labels=labels, annotations=annotations, kernel="10.0.20348.2700")
    return node(f"{machine_name}-node", **more)


def operator(*records):
    name = "windows-machine-config-operator"
    log = "\n".join(json.dumps({"ts": ago(3), **record}) for record in records)
    return pod(f"openshift-{name}/{name}-1", "m", labels={"name": name}, log=log)


def host_error(address, error):
    return {"level": "error", "logger": f"wc {address}", "msg": "error running", "error": error}


def pool(*conditions, name="worker", done=0, total=2, ready=None, **spec):
    spec.update(nodeSelector={}, configuration={"name": "new"})
    status = {"machineCount": total, "updatedMachineCount": done}
    status["readyMachineCount"] = done if ready is None else ready
    status["conditions"] = [condition("Updating", done < total, 200), *conditions]
    return make("MachineConfigPool", name, MCO + "v1", spec=spec, status=status)


def pool_node(name, state="Done", current="old", reason="", draining=False, **more):
    said = {"state": state, "currentConfig": current, "reason": reason}
    said["desiredConfig"] = current if state == "Done" else "new"
    if draining:
        said.update(desiredDrain="drain-new", lastAppliedDrain="uncordon-old")
    return node(name, annotations={MCO + key: value for key, value in said.items()}, **more)


def cluster_version(state):
    history = [{"state": state, "startedTime": ago(220)}]
    status = {"desired": {"version": "4.16.9"}, "history": history}
    return make("ClusterVersion", "version", "config.openshift.io/v1", status=status)
