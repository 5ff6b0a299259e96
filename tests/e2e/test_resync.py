"""After any mix of writes and faults, what midwatch holds equals a fresh list.

A round is some random writes to one feed under some random faults, then the comparison. A feed
that keeps failing waits seconds between tries, so fifty feeds take their rounds side by side.
$MIDWATCH_SEED chooses other writes and faults.
"""

import json
import os
import random
import re

from lab import faults
from lab.waiting import wait_for
from lab.watching import BUNDLES, in_small_pages, open_view

FEEDS = 50
ROUNDS_EACH = 4
NAMES = "abcd"


def random_fault(chance, request):
    def in_stream(code):
        return faults.Answer(200, {"type": "ERROR", "object": faults.failure(code, "Lost").body})

    choices = [
        faults.Drop(),
        faults.Forward(cut_after=chance.randrange(1500)),
        faults.Forward(cut_after=chance.randrange(1500), piece_size=chance.randint(1, 40)),
        faults.Forward(rewrite=lambda block: block.replace(b'"uid":', b'"uid"')),
        faults.Forward(rewrite=lambda block: block + b"upstream timed out"),
        faults.Answer(200, ""),
        faults.Answer(404, "No cluster available"),
        faults.Answer(502, "<html>Bad Gateway</html>"),
        faults.failure(401, "Unauthorized"),
        faults.failure(410, "Expired"),
        faults.failure(429, "TooManyRequests"),
        faults.failure(500, "InternalError"),
    ]
    if request.is_watch:
        choices += [in_stream(410), in_stream(500)]
    return chance.choice(choices)


class Feed:
    """The Bundles of one namespace. Each shows, as its state, the write that last changed it."""

    def __init__(self, api, namespace, seed):
        self.api = api
        self.namespace = namespace
        self.writing = random.Random(f"{seed} {namespace} writes")
        self.failing = random.Random(f"{seed} {namespace} faults")
        self.present = set()
        self.writes = 0
        self.faults_due = 0
        self.faults_served = 0

    def write(self):
        name = f"{self.namespace}-{self.writing.choice(NAMES)}"
        if name in self.present and self.writing.random() < 0.4:
            self.api.delete(BUNDLES, name, self.namespace)
            self.present.remove(name)
            return
        if name not in self.present:
            metadata = {"name": name, "namespace": self.namespace}
            bundle = {"apiVersion": "fleet.cattle.io/v1alpha1", "kind": "Bundle"}
            self.api.create({**bundle, "metadata": metadata})
            self.present.add(name)
        self.writes += 1
        status = {"display": {"state": f"write{self.writes}"}}
        self.api.patch_status(BUNDLES, name, self.namespace, status)

    def fault(self, request):
        in_small_pages(request)
        if self.faults_due == 0 or self.failing.random() < 0.4:
            return None
        self.faults_due -= 1
        self.faults_served += 1
        return random_fault(self.failing, request)


def only_bundles(body):
    """Trim discovery, or each namespace would bring a dozen more watches."""
    found = json.loads(body)
    for field, kept in (("groups", "fleet.cattle.io"), ("resources", "bundles")):
        found[field] = [each for each in found.get(field, []) if each["name"] == kept]
    return json.dumps(found).encode()


def differences(console, api):
    held = set(re.findall(r"(ns\d+-[a-z]) +(?:prod +)?(\S+)", console.screen()))
    listed = {(b["metadata"]["name"], b["status"]["display"]["state"]) for b in api.list(BUNDLES)}
    return held ^ listed


def test_200_rounds_leave_no_difference(midwatch, prod, proxy):
    seed = os.environ.get("MIDWATCH_SEED", "1")
    feeds = {f"ns{number}": Feed(prod.api, f"ns{number}", seed) for number in range(FEEDS)}
    for namespace in feeds:
        prod.add_namespace(namespace)

    def rule(request):
        if match := re.search(r"/namespaces/(ns\d+)/bundles$", request.path):
            return feeds[match[1]].fault(request)
        return faults.Forward(rewrite=only_bundles) if request.path.startswith("/apis") else None

    front = proxy(prod)
    front.rule = rule
    midwatch.connect(prod=front)
    size = (140, FEEDS * len(NAMES) + 20)
    console = open_view(midwatch, "5", *(f"--namespace={each}" for each in feeds), size=size)

    def write_some():
        for feed in feeds.values():
            for _ in range(feed.writing.randint(0, 2)):
                feed.write()

    def caught_up():
        return "live" in console.screen().splitlines()[0] and not differences(console, prod.api)

    for _ in range(ROUNDS_EACH):
        for feed in feeds.values():
            feed.faults_due = 1
        write_some()
        front.cut_streams()
        write_some()
        wait_for(
            caught_up,
            lambda: f"seed {seed} to lose the differences {differences(console, prod.api)}",
            timeout=60,
        )

    assert sum(feed.faults_served for feed in feeds.values()) > FEEDS * ROUNDS_EACH / 2
    assert len(prod.api.list(BUNDLES)) > FEEDS
