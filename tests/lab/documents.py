"""Read Kubernetes YAML, and read and write its timestamps."""

import re
from datetime import datetime, timezone

import yaml

TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d)")


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
    """Leaves as text the scalars that YAML 1.1 would turn into things that JSON lacks."""


for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_yaml_str)


def read(path):
    return yaml.load(path.read_bytes(), _Loader)


def objects_in(folder):
    """Every object in the folder's YAML files, with lists unpacked."""
    objects = []
    for path in sorted(folder.glob("*.yaml")):
        for document in filter(None, yaml.load_all(path.read_bytes(), _Loader)):
            objects += document.get("items", [document])
    return objects


def now():
    return datetime.now(timezone.utc)


def format_time(moment=None, fraction=""):
    return f"{(moment or now()).astimezone(timezone.utc):%Y-%m-%dT%H:%M:%S}{fraction}Z"


def parse_time(text):
    """Parse RFC 3339 to the second."""
    seconds, _, zone = TIMESTAMP.fullmatch(text).groups()
    return datetime.fromisoformat(seconds + zone.replace("Z", "+00:00"))


def shift_times(text, offset):
    """Move every RFC 3339 time in the text. Fractions stay, as some fields demand six digits."""
    return TIMESTAMP.sub(lambda hit: format_time(parse_time(hit[0]) + offset, hit[2] or ""), text)
