"""The two halves of a verdict: whether the wheel exists, and whether card and driver can run it.

`judge` gives both at once. The matrix needs the second alone, and the picker tabulates each by itself,
because the product of all cards, drivers, Pythons and builds is far too large to ask about.
"""

from whichtorch.advice.findings import Finding
from whichtorch.advice.verdict import Judgement

# All that a judgement with no GPU and no driver says of those two.
_ABOUT_HARDWARE = ("gpu-not-known", "driver-floor", "driver-floor-not-known")


def wheel_findings(without_hardware: Judgement) -> tuple[Finding, ...]:
    """From the judgement of a machine that has no GPU and no driver."""
    return tuple(each for each in without_hardware.findings if each.code not in _ABOUT_HARDWARE)


def hardware_findings(judgement: Judgement, on_wheel: tuple[Finding, ...]) -> tuple[Finding, ...]:
    return tuple(each for each in judgement.findings if each not in on_wheel)
