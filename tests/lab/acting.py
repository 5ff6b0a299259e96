"""What the tests of actions share: running `midwatch do`, and reading what it left behind."""

import json

from . import CASES, documents, objects
from .node_agent import Run
from .objects import PLANS
from .waiting import wait_for

WINS = "system-agent-upgrader-windows"
WINS_NAMESPACE = "cattle-system"
WINS_CONTEXT = {"windowsOptions": {"hostProcess": True, "runAsUserName": "NT AUTHORITY\\SYSTEM"}}
BUNDLE = ("bundles.fleet.cattle.io", "prod-managed-system-agent", "fleet-default")
# The value of a Secret that the Bundle of the wins cases carries in clear text.
BUNDLE_SECRET = "887cddc0-bf18-41bd-81f0-12aa53e43d76"


def said(result):
    """All that the process printed, with the wrapping of lines undone."""
    return flat(result.stdout + result.stderr)


def flat(text):
    return " ".join(text.split())


def do(midwatch, *args, status=0, context="prod", **options):
    """Run `midwatch do`, check how it ended, and return what it said."""
    return command(midwatch, "do", *args, status=status, context=context, **options)


def command(midwatch, *args, status=0, context="prod", **options):
    contexts = [word for name in context.split() for word in ("--context", name)]
    result = midwatch.run(*args, *contexts, **{"timeout": 120, **options})
    assert result.returncode == status, result.stdout + result.stderr
    return said(result)


def journal(midwatch):
    return json.loads(midwatch.run("journal", "-o", "json").stdout)["entries"]


def entry_folders(midwatch):
    return sorted((midwatch.state_folder / "journal").glob("*"))


def configure(midwatch, text):
    midwatch.config_folder.mkdir(exist_ok=True)
    (midwatch.config_folder / "config.yaml").write_text(text)


def uid(obj):
    return obj["metadata"]["uid"]


def changes(request):
    """A proxy rule's test for a request that changes the cluster."""
    return request.is_write and not request.path.endswith("reviews")


def written(cluster):
    return [(entry.verb, entry.resource) for entry in cluster.audit.writes()]


def add_plan(cluster, name="k3s", metadata=None, **spec):
    """Load a Plan that has the status a controller would give it, with node `a` in its slot."""
    plan = objects.plan(name, **spec)
    plan["metadata"].update(metadata or {})
    plan["status"] = {"latestHash": "abc123", "latestVersion": "v1.34.1-k3s1", "applying": ["a"]}
    return cluster.load([plan])[0]


def get_plan(cluster, name="k3s"):
    return cluster.api.get(PLANS, name, objects.NAMESPACE)


def patch_plan(cluster, change, name="k3s"):
    return cluster.api.patch(PLANS, name, objects.NAMESPACE, change)


def add_job(cluster, plan="k3s", node="a"):
    """A Job as the controller labels it, for a cluster in which nothing runs it."""
    labels = {"upgrade.cattle.io/plan": plan, "upgrade.cattle.io/node": node}
    pod = {"restartPolicy": "Never", "containers": [{"name": "upgrade", "image": "upgrade"}]}
    metadata = {"name": f"apply-{plan}-on-{node}", "namespace": objects.NAMESPACE, "labels": labels}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata}
    return cluster.load([{**job, "spec": {"template": {"spec": pod}}}])[0]


def wins_plan(cluster):
    return cluster.api.get(PLANS, WINS, WINS_NAMESPACE)


def case_objects(folder, *kinds):
    return [obj for obj in documents.objects_in(CASES / folder) if obj["kind"] in kinds]


def _wins_outcome(pod):
    context = pod["spec"]["containers"][0].get("securityContext", {})
    options = context.get("windowsOptions", {})
    if options == WINS_CONTEXT["windowsOptions"]:
        return {}
    if options.get("hostProcess"):
        return {"upgrade": Run(["error: Access is denied."], exit_code=1)}
    return {"upgrade": Run(["error: rancher-wins service does not exist"], exit_code=1)}


def fail_wins(upgrading, user="NT AUTHORITY\\LocalService"):
    """Let the controller run the drifted wins Plan until it has failed on both nodes.

    From v0.19 the controller makes HostProcess pods by itself, so the drift that breaks every
    version is the wrong user. With no user, the Plan has no security context at all.
    """
    upgrading.controller.start(namespace=WINS_NAMESPACE)
    upgrading.agent.script = _wins_outcome
    nodes = case_objects("wins-plan-drift/prod", "Node")
    nodes = [each for each in nodes if each["metadata"]["labels"]["kubernetes.io/os"] == "windows"]
    (plan,) = [
        each
        for each in case_objects("wins-plan-drift/prod", "Plan")
        if each["metadata"]["name"] == WINS
    ]
    del plan["status"]
    if user:
        options = {"hostProcess": True, "runAsUserName": user}
        plan["spec"]["upgrade"]["securityContext"] = {"windowsOptions": options}
    secret = {"name": "system-agent-upgrade-generation", "namespace": WINS_NAMESPACE}
    upgrading.load([*nodes, {"apiVersion": "v1", "kind": "Secret", "metadata": secret}, plan])
    for node in ("prod-win-a", "prod-win-b"):
        upgrading.wait_failed(WINS, node)


def wait_done(upgrading, plan, nodes):
    wait_for(lambda: upgrading.done_nodes(plan) == nodes, f"{nodes} to be done", 90)


def answer(terminal, password):
    """Type the confirmation, once the dialog asks for it."""
    terminal.wait_for(f"Type {password} and Enter")
    terminal.type(password)
    terminal.keys("Enter")
