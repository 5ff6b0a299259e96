"""One pass of the stand-in controller over a Plan's status. It touches no server."""

import copy

from . import plan_rules
from .documents import format_time
from .objects import condition, is_true


class Discarded(Exception):
    """The pass failed. The controller then drops its status changes and tries again later."""


def set_condition(plan, kind, status, reason="", message="", touch=False):
    current = condition(plan, kind)
    if not current:
        plan.setdefault("status", {}).setdefault("conditions", []).append(current)
    wanted = {"type": kind, "status": status, "reason": reason, "message": message}
    wanted = {key: value for key, value in wanted.items() if value}
    if touch or wanted != {k: v for k, v in current.items() if k != "lastUpdateTime"}:
        current.clear()
        current.update(wanted, lastUpdateTime=format_time())


class PlanSync:
    def __init__(self, plan, legacy, emit):
        self.plan = copy.deepcopy(plan)
        self._spec = self.plan["spec"]
        self._status = self.plan.setdefault("status", {})
        self._legacy = legacy
        self._emit = emit

    def resolve(self, secrets):
        """Validate the Plan, then work out its version and hash."""
        if not self._legacy and not condition(self.plan, "Complete"):
            set_condition(self.plan, "Complete", "Unknown")
        for name in plan_rules.hashed_secrets(self.plan):
            if name not in secrets:
                self._warn("ValidateFailed", f'Failed to validate plan: secrets "{name}" not found')
                raise Discarded
        if {"deleteLocalData", "deleteEmptydirData"} <= self._spec.get("drain", {}).keys():
            problem = "spec.drain cannot specify both deleteEmptydirData and deleteLocalData"
            set_condition(self.plan, "Validated", "False", "Error", problem)
        else:
            if not is_true(self.plan, "Validated"):
                self._emit("Normal", "Validated", "Plan is valid")
            set_condition(self.plan, "Validated", "True", "PlanIsValid", touch=self._legacy)
            self._resolve_version()
        if condition(self.plan, "LatestResolved").get("reason") != "Error":
            self._status["latestHash"] = plan_rules.latest_hash(self.plan, secrets)

    def _resolve_version(self):
        resolved = is_true(self.plan, "LatestResolved")
        if version := self._spec.get("version", "").replace("+", "-"):
            if not self._legacy and not (resolved and self._status.get("latestVersion") == version):
                message = f"Resolved latest version from Spec.Version: {version}"
                self._emit("Normal", "Resolved", message)
                set_condition(self.plan, "Complete", "False", "Resolved")
            self._status["latestVersion"] = version
            set_condition(self.plan, "LatestResolved", "True", "Version", touch=self._legacy)
        elif not self._spec.get("channel"):
            problem = "cannot resolve plan: missing channel and version"
            set_condition(self.plan, "LatestResolved", "False", "Error", problem)
        elif not resolved:
            # The stand-in fetches nothing, so every channel is unreachable.
            self._warn("ResolveFailed", "Failed to resolve latest version from Spec.Channel")
            raise Discarded

    def choose(self, nodes):
        """Return the nodes that should have a Job, or None while the window is closed."""
        if not (is_true(self.plan, "Validated") and is_true(self.plan, "LatestResolved")):
            return []
        chosen = plan_rules.select(self.plan, nodes)
        if self._legacy or not chosen or self._status.get("applying"):
            return chosen
        if plan_rules.window_is_open(self.plan):
            return chosen
        message = "current time is not within configured window"
        set_condition(self.plan, "Complete", "False", "Waiting", message)
        return None

    def record(self, chosen):
        """Note the chosen nodes in the status."""
        if not (is_true(self.plan, "Validated") and is_true(self.plan, "LatestResolved")):
            if not self._legacy:
                message = "plan is not valid and resolved"
                set_condition(self.plan, "Complete", "False", "NotReady", message)
            return
        names = [plan_rules.hostname(node) for node in chosen]
        version, digest = self._status["latestVersion"], self._status["latestHash"]
        if self._legacy:
            set_condition(self.plan, "Complete", str(not names))
        elif not names:
            if not is_true(self.plan, "Complete"):
                message = f"Jobs complete for version {version}. Hash: {digest}"
                self._emit("Normal", "Complete", message)
            set_condition(self.plan, "Complete", "True", "Complete")
        elif names != self._status.get("applying"):
            message = f"Jobs synced for version {version} on Nodes {','.join(names)}."
            self._emit("Normal", "SyncJob", f"{message} Hash: {digest}")
            set_condition(self.plan, "Complete", "False", "SyncJob")
        self._status["applying"] = names
        if not names:
            del self._status["applying"]

    def _warn(self, reason, message):
        self._emit("Warning", reason, message)
