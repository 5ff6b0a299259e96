"""Windows images against their hosts, as they are and after a patch."""

from lab.builders.core import ended, node, pod, waiting
from lab.builders.plans import SYSTEM
from lab.situations import Situations

situations = Situations()
raises, spares = situations.raises, situations.spares

MISMATCH = waiting(
    "CreateContainerError",
    "hcs::CreateComputeSystem: The container operating system does not match "
    "the host operating system. (0xc0370101)",
)
CRASHED = ended(3221225785)


def placed(host, tag, state=None, name="w", **more):
    app = pod(f"shop/app-{name}", name, state, image=f"example/app:{tag}", **more)
    return [node(name, kernel=f"10.0.{host}"), app]


raises(
    "windows-build-mismatch",
    "the runtime says so, on two hosts",
    placed("20348.1", "v1", MISMATCH),
    placed("20348.1", "v1", MISMATCH, "x"),
    says=["w and x"],
)
raises(
    "windows-build-mismatch",
    "by the tag",
    placed("20348.1", "ltsc2019", CRASHED),
    says=["inferred"],
)
spares("windows-build-mismatch", "a 2022 image on 2025", placed("26100.1", "ltsc2022", CRASHED))
spares("windows-build-mismatch", "it runs, whatever its tag", placed("20348.1", "ltsc2019"))
spares(
    "windows-build-mismatch",
    "HostProcess",
    placed("20348.1", "ltsc2019", CRASHED, spec={"securityContext": SYSTEM}),
)
spares(
    "windows-build-mismatch",
    "Hyper-V",
    placed("20348.1", "ltsc2019", CRASHED, spec={"runtimeClassName": "runhcs-wcow-hypervisor"}),
)

raises(
    "windows-revision-risk",
    "the host is patched",
    placed("17763.1039", "10.0.17763.973"),
    severity="warning",
    says=["February 2020", "32-bit"],
)
raises(
    "windows-revision-risk",
    "the image is, and fails",
    placed("17763.973", "1809-KB4546852", CRASHED),
    says=["0xC0000139"],
)
spares("windows-revision-risk", "the same side", placed("17763.1039", "10.0.17763.1040"))
spares("windows-revision-risk", "a floating tag", placed("17763.973", "ltsc2019"))

PATCH = {"options": ["--windows-build", "10.0.17763.1039"], "predicted": True}
raises(
    "windows-revision-risk",
    "after a patch",
    placed("17763.973", "10.0.17763.973"),
    severity="warning",
    **PATCH,
)
spares(
    "windows-revision-risk",
    "a patch for other hosts",
    placed("17763.973", "ltsc2019"),
    placed("18362.592", "10.0.18362.592", name="x"),
    **PATCH,
)
raises(
    "windows-build-mismatch",
    "after a move to 2022",
    placed("17763.5329", "ltsc2019"),
    options=["--windows-build", "10.0.20348.1"],
    predicted=True,
)


@situations.parametrize
def test_situation(situation, midwatch, tmp_path):
    situation.verify(midwatch, tmp_path)
