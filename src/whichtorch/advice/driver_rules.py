"""What a driver means for a build, and for one card."""

from __future__ import annotations

from functools import lru_cache

from whichtorch.advice import drivers
from whichtorch.advice.drivers import Floor
from whichtorch.advice.findings import DRIVER_DROPPED_GPU, DRIVER_TOO_OLD, FAILS, NOTE, RUNS, UNKNOWN, Finding
from whichtorch.advice.generations import JETSON, Capability, Generation, generation_of
from whichtorch.versions import major, numeric

_NO_BOUNDS = Generation("", ())


def bounds_of(capability: Capability) -> Generation:
    """The generation whose first and last branches bind this card."""
    return (None if capability in JETSON else generation_of(capability)) or _NO_BOUNDS


@lru_cache(maxsize=1024)
def floor_finding(cuda: str, floor: Floor | None, driver: str | None, source: str | None) -> Finding:
    if floor is None:
        fact = f"The dataset has no driver floor for CUDA {cuda}."
        return Finding(UNKNOWN if driver else NOTE, "driver-floor-not-known", fact)
    has_family = numeric(cuda) >= (11, 0)
    builds = f"Every CUDA {major(cuda)} build" if has_family else f"A CUDA {cuda} build"
    needs = f"{builds} needs driver {floor.version} or newer"
    if driver is None:
        return Finding(NOTE, "driver-floor", f"{needs}.", source)
    if not floor.met_by(driver):
        return Finding(FAILS, DRIVER_TOO_OLD, f"{needs}, and this one is {driver}.", source)
    fact = f"{needs}, so {driver} will do."
    level = drivers.level_reported_by(driver)
    if level and numeric(level) < numeric(cuda):
        fact += f' No upgrade is needed, even though nvidia-smi\'s "CUDA Version" is below {cuda}.'
    return Finding(RUNS, "driver-floor", fact, source)


def card_finding(capability: Capability, driver: str) -> Finding | None:
    """Why this driver cannot drive this card, whatever the build."""
    bounds, branch = bounds_of(capability), numeric(driver)[0]
    if bounds.dropped_from and branch >= bounds.dropped_from:
        fact = f"Driver {driver} has dropped {bounds.name} cards. Their last branch is {bounds.last_branch}."
        return Finding(FAILS, DRIVER_DROPPED_GPU, fact)
    if bounds.first_branch and branch < bounds.first_branch:
        fact = f"{bounds.name} cards need driver {bounds.first_branch} or newer, and this one is {driver}."
        return Finding(FAILS, DRIVER_TOO_OLD, fact)
    return None


def no_driver_finding(capability: Capability, needed: Floor | None) -> Finding | None:
    """With no driver named: this card's own bounds, and whether the build and the other cards leave any."""
    bounds = bounds_of(capability)
    if bounds.first_branch and not (needed and needed.branch > bounds.first_branch):
        return Finding(
            NOTE, "card-drivers", f"{bounds.name} cards need driver {bounds.first_branch} or newer."
        )
    if not bounds.dropped_from:
        return None
    if not needed or needed.branch < bounds.dropped_from:
        fact = f"The last driver branch for {bounds.name} cards is {bounds.last_branch}."
        return Finding(NOTE, "card-drivers", fact)
    fact = (
        f"This machine needs driver {needed.version} or newer, but the last branch for {bounds.name} cards "
        f"is {bounds.last_branch}."
    )
    return Finding(FAILS, DRIVER_DROPPED_GPU, fact)


def ptx_finding(
    cuda: str | None, toolkit: Floor | None, driver: str | None, source: str | None
) -> Finding | None:
    if toolkit is None:
        fact = "The driver that this PTX needs is not known."
        return Finding(UNKNOWN if driver else NOTE, "driver-floor-not-known", fact)
    needs = f"PTX from CUDA {cuda} needs that toolkit's own driver, {toolkit.version}"
    if driver is None:
        return Finding(NOTE, "driver-floor", f"{needs}.", source)
    if toolkit.met_by(driver):
        return None
    fact = f"{needs}, and this one is {driver}."
    symptom = "torch.cuda.is_available() is True, and the first kernel fails, as its PTX cannot be compiled."
    return Finding(FAILS, DRIVER_TOO_OLD, fact, source, symptom)
