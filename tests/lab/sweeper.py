"""Empty a cluster through its API, which is far quicker than starting another."""

import contextlib

from .api import METADATA_ONLY, ApiError
from .waiting import wait_for

# Kept up by the API server itself, handled elsewhere, or a second name for core Events.
LEFT_ALONE = (
    ".apiextensions.k8s.io",
    ".apiregistration.k8s.io",
    ".coordination.k8s.io",
    ".events.k8s.io",
    ".flowcontrol.apiserver.k8s.io",
    ".networking.k8s.io",
)
AT_ONCE = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}


class Sweeper:
    """Removes whatever did not exist when it was made."""

    def __init__(self, api):
        self._api = api
        self._original = {
            resource.name: {_key(each) for each in self._list(resource)}
            for resource in self._resources()
        }

    def sweep(self):
        resources = self._resources()
        # A running Job controller may add a pod or an event behind the first pass.
        wait_for(lambda: sum(map(self._clear, resources)) == 0, "the cluster to empty", 120)

    def _resources(self):
        found = {}
        for resource in self._api.discover():
            if {"list", "delete"} <= set(resource.verbs) and not resource.name.endswith(LEFT_ALONE):
                found.setdefault(resource.name, resource)
        return sorted(found.values(), key=lambda resource: resource.name == "namespaces")

    def _list(self, resource):
        items = self._api.request("GET", resource.path(), accept=METADATA_ONLY)["items"]
        return [item["metadata"] for item in items or []]

    def _clear(self, resource):
        """Return how many objects were in the way."""
        original = self._original.get(resource.name, set())
        extra = [each for each in self._list(resource) if _key(each) not in original]
        in_bulk = not original and "deletecollection" in resource.verbs
        for metadata in extra:
            path = resource.path(metadata["name"], metadata.get("namespace"))
            if metadata.get("finalizers"):
                self._try("PATCH", path, {"metadata": {"finalizers": None}})
            if not in_bulk:
                self._try("DELETE", path, AT_ONCE)
            if resource.name == "namespaces":
                # No namespace controller runs here to release it.
                self._try("PUT", f"{path}/finalize", {"metadata": {"name": metadata["name"]}})
        if in_bulk:
            for namespace in {metadata.get("namespace") for metadata in extra}:
                self._try("DELETE", resource.path(None, namespace), AT_ONCE)
        return len(extra)

    def _try(self, method, path, body):
        # The object may have gone since it was listed; the next pass catches real failures.
        with contextlib.suppress(ApiError):
            self._api.request(method, path, body)


def _key(metadata):
    return metadata.get("namespace"), metadata["name"]
