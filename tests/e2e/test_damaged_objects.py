"""Objects whose fields are missing, null or of the wrong type must not bring the rules down."""

import json
import os
import random

import pytest

from lab import documents
from lab.verdicts import Case, case_names

VARIANTS = int(os.environ.get("DAMAGED_VARIANTS", "8"))
MISSING = object()
WRONG_VALUES = [MISSING, MISSING, None, "", "text", -1, 2**63, 1.5, True, [], [None], {}, {"a": 1}]


def damage(value, dice, share):
    """A copy in which about that share of the fields and items is replaced."""

    def replaced(child):
        return dice.choice(WRONG_VALUES) if dice.random() < share else damage(child, dice, share)

    if isinstance(value, dict):
        pairs = ((key, replaced(child)) for key, child in value.items())
        return {key: child for key, child in pairs if child is not MISSING}
    if isinstance(value, list):
        return [child for child in map(replaced, value) if child is not MISSING]
    return value


def damage_object(obj, dice, share):
    """It stays recognisable, or it would never reach the rules."""
    damaged = damage(obj, dice, share) | {key: obj[key] for key in ("apiVersion", "kind")}
    metadata = damaged.get("metadata")
    identity = {key: obj["metadata"].get(key) for key in ("name", "namespace")}
    return damaged | {"metadata": (metadata if isinstance(metadata, dict) else {}) | identity}


@pytest.mark.parametrize("name", case_names())
def test_a_report_still_comes(midwatch, tmp_path, name):
    case = Case(name)
    dice = random.Random(name)
    arguments = []
    for cluster in case.clusters:
        objects = documents.objects_in(cluster)
        for variant in range(VARIANTS):
            share = dice.choice([0.01, 0.03, 0.1])
            folder = tmp_path / f"{cluster.name}-{variant}"
            folder.mkdir()
            items = [damage_object(obj, dice, share) for obj in objects]
            (folder / "all.json").write_text(json.dumps({"kind": "List", "items": items}))
            for log in cluster.rglob("*.log"):
                copy = folder / log.relative_to(cluster)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(log.read_bytes())
            arguments += ["--from", folder]

    report = midwatch.check(*arguments, "--now", case.now, "--preflight")
    assert report.status in (0, 1, 3), report.stderr
    assert all(0 <= each["done"] <= each["total"] for each in report["rollouts"])
    assert "(null)" not in report.stdout
