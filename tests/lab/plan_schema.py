"""The Plan's schema. It is a real one because remedies depend on what is required and pruned."""

ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
TEXT = {"type": "string"}
NUMBER = {"type": "integer"}
FLAG = {"type": "boolean"}


def _record(*required, **fields):
    schema = {"type": "object", "properties": fields}
    return {**schema, "required": list(required)} if required else schema


def _many(item):
    return {"type": "array", "items": item}


_CONTAINER = _record(
    "image",
    image=TEXT,
    command=_many(TEXT),
    args=_many(TEXT),
    envs=_many(ANYTHING),
    envFrom=_many(ANYTHING),
    volumes=_many(_record(name=TEXT, source=TEXT, destination=TEXT)),
    securityContext=ANYTHING,
)

_SPEC = _record(
    "upgrade",
    channel=TEXT,
    concurrency=NUMBER,
    cordon=FLAG,
    drain=ANYTHING,
    exclusive=FLAG,
    imagePullSecrets=_many(_record(name=TEXT)),
    jobActiveDeadlineSecs=NUMBER,
    nodeSelector=ANYTHING,
    postCompleteDelay=TEXT,
    postCompleteLabels={"type": "object", "additionalProperties": TEXT},
    prepare=_CONTAINER,
    priorityClassName=TEXT,
    secrets=_many(
        _record("name", "path", name=TEXT, path=TEXT, ignoreUpdates=FLAG, defaultMode=NUMBER)
    ),
    serviceAccountName=TEXT,
    tolerations=_many(ANYTHING),
    upgrade=_CONTAINER,
    version=TEXT,
    window=_record(days=_many(TEXT), startTime=TEXT, endTime=TEXT, timeZone=TEXT),
)

_STATUS = _record(
    applying=_many(TEXT), conditions=_many(ANYTHING), latestHash=TEXT, latestVersion=TEXT
)

PLAN = _record(spec=_SPEC, status=_STATUS)
