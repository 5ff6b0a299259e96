"""A very long log, and very large dumps."""

import json
import shutil
import statistics

from lab import wire
from lab.objects import NAMESPACE

from . import shapes
from .fill import Upgrade
from .gauges import heading, report, run
from .starts import curl

LINE = b'time="2025-05-22T15:08:33Z" level=info msg="copied /opt/part-%07d to the host"\n'


def _serve_long_log(kubelet, log):
    """Ready-made bytes, or the stand-in kubelet would be the slowest program in the race."""
    lines = [LINE % number for number in range(100_000_000 // len(LINE % 0))]
    lines.append(shapes.FAILURE.encode() + b"\n")
    stamped = (b"2025-05-22T15:08:33.%09dZ %s" % each for each in enumerate(lines))
    texts = {None: b"".join(lines), "true": b"".join(stamped)}
    usual = kubelet._stream

    def stream(connection, asked, run, query):
        if asked is not log:
            return usual(connection, asked, run, query)
        text = texts[query.get("timestamps")]
        for start in range(0, len(text), 1 << 20):
            connection.sendall(wire.chunk(text[start : start + (1 << 20)]))

    kubelet._stream = stream


def measure_log(midwatch, cluster):
    heading("A 100 MB log of a failed pod, through the API server")
    upgrade = Upgrade(cluster)
    upgrade.apply_to([shapes.name_of(0)])
    pod = upgrade.start_work(cluster.api.create(shapes.node(0, False)), "Failed", ["replaced"])
    name = pod["metadata"]["name"]
    _serve_long_log(cluster.kubelet, cluster.kubelet.log(NAMESPACE, name, "upgrade"))
    assert midwatch.check().findings("disk-full")

    path = f"api/v1/namespaces/{NAMESPACE}/pods/{name}/log?container=upgrade&timestamps=true"
    commands = {
        "curl": curl(cluster, [path]),
        "midwatch, with all rules": [midwatch.binary, "check"],
    }
    if shutil.which("stern"):
        commands["stern"] = [
            "stern",
            name,
            "-n",
            NAMESPACE,
            "-c",
            "upgrade",
            "-o",
            "raw",
            "--no-follow",
            "--container-state",
            "all",
        ]
    # In turns, since a shared machine's speed drifts.
    runs = {program: [] for program in commands}
    for program in list(commands) * 5:
        statuses = (0, int("midwatch" in program))
        runs[program].append(run(commands[program], midwatch.env, statuses=statuses))
    for program, figures in runs.items():
        seconds, cpu, peak = map(statistics.median, zip(*figures, strict=True))
        report(f"{program}: time", seconds, "s")
        report(f"{program}: CPU", cpu, "s")
        report(f"{program}: peak memory", peak, "MiB")


def _write_dump(folder, cluster, count):
    """Copies of the server's own 50 nodes, so that they carry all that it adds."""
    folder.mkdir()
    for resource in ("nodes", "jobs.batch", "pods"):
        originals = [json.dumps(each) for each in cluster.api.list(resource)]
        with open(folder / f"{resource}.json", "w") as file:
            file.write('{"apiVersion": "v1", "kind": "List", "items": [\n')
            for block in range(count // 50):
                copies = ",\n".join(originals).replace("node-000", f"n{block:04d}-")
                file.write((",\n" if block else "") + copies)
            file.write("]}\n")
    (plan,) = cluster.api.list("plans.upgrade.cattle.io")
    applying = plan["status"]["applying"]
    plan["status"]["applying"] = [
        name.replace("node-000", f"n{block:04d}-")
        for block in range(count // 50)
        for name in applying
    ]
    (folder / "plans.json").write_text(json.dumps(plan))


def measure_dumps(midwatch, cluster):
    Upgrade(cluster).grow(50)
    for count in (5000, 50_000):
        folder = midwatch.home / "dump"
        _write_dump(folder, cluster, count)
        heading(f"A dump of {count} nodes")
        report("its size", sum(path.stat().st_size for path in folder.iterdir()) / 1e6, "MB")
        seconds, _, peak = run(
            [midwatch.binary, "check", "--from", folder], midwatch.env, statuses=(1,)
        )
        report("midwatch: check", seconds, "s")
        report("midwatch: peak memory", peak, "MiB")
        shutil.rmtree(folder)
