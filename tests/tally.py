"""Add up the results in a build folder. With $CI set, a skipped test counts as failed."""

import os
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def unit_results(folder):
    for log in folder.glob("tests/unit/*.log"):
        text = log.read_text(errors="replace")
        started = len(re.findall(r"^\[ RUN +\]", text, re.MULTILINE))
        passed = len(re.findall(r"^\[ +OK \]", text, re.MULTILINE))
        # A leak or a crash can fail a program whose tests all passed.
        ended_well = "(exit status: 0)" in text
        yield from ["passed"] * passed
        yield from ["failed"] * max(started - passed, 0 if ended_well else 1)


def end_to_end_results(folder):
    report = folder / "e2e.xml"
    if not report.exists():
        yield "failed"
        return
    for case in ElementTree.parse(report).iter("testcase"):
        marks = {child.tag for child in case}
        if marks & {"failure", "error"}:
            yield "failed"
        else:
            yield "skipped" if "skipped" in marks else "passed"


def main():
    folder = Path(sys.argv[1])
    counts = Counter(unit_results(folder)) or Counter(failed=1)
    counts.update(end_to_end_results(folder))
    if counts["skipped"]:
        print(f"NOT TESTED: {counts['skipped']} tests were skipped, for the reasons above")
    failed = counts["failed"] + (counts["skipped"] if os.environ.get("CI") else 0)
    print(f"{counts['passed']} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
