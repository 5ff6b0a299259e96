"""Real Kubernetes control planes on loopback, and the tools to drive midwatch against them."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
CASES = CHECKOUT / "tests" / "cases"
