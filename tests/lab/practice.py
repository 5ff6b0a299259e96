"""Stage an incident on loopback and open the console on it. Nothing outlives the console."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from .incidents import INCIDENTS, staged
from .program import Midwatch

TERMINAL_VARIABLES = (
    "TERM",
    "TERMINFO",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "NO_COLOR",
    "EDITOR",
    "TMUX",
)


def rehearse(name, flags):
    print(f"Starting the {name} incident on loopback...", flush=True)
    with tempfile.TemporaryDirectory() as folder, staged(name) as clusters:
        # With a home of its own, a rehearsal meets neither the user's clusters nor their journal.
        midwatch = Midwatch(Path(folder))
        midwatch.connect(clusters)
        env = midwatch.env | {k: os.environ[k] for k in TERMINAL_VARIABLES if k in os.environ}
        contexts = [f"--context={context}" for context in clusters]
        return subprocess.run([midwatch.binary, *contexts, *flags], env=env).returncode


def main():
    parser = argparse.ArgumentParser(prog="scripts/lab", description=__doc__)
    parser.add_argument("name", choices=INCIDENTS)
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="passed on to midwatch")
    options = parser.parse_args()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        return rehearse(options.name, options.flags)
    except pytest.skip.Exception as missing:
        return str(missing).removeprefix("NOT TESTED: ")
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
