"""What to say beside a verdict: a change of driver, and where else to look."""

from __future__ import annotations

from whichtorch.advice.catalog import Catalog
from whichtorch.advice.driver_rules import bounds_of
from whichtorch.advice.findings import DRIVER_DROPPED_GPU, DRIVER_TOO_OLD, LIMITED, PYTHON_UNSUPPORTED
from whichtorch.advice.generations import JETSON, Generation
from whichtorch.advice.machine import Gpu, Machine
from whichtorch.advice.pythons import spell_tags
from whichtorch.advice.ranking import Offer
from whichtorch.advice.verdict import Judgement, judge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

NO_TOOLKIT = "No CUDA toolkit needs installing: the wheel brings its own."
COMPANIONS = "If you use torchvision or torchaudio, install them in the same command."
LOOK_ELSEWHERE = (
    "If torch still sees no GPU, check which interpreter runs it, CUDA_VISIBLE_DEVICES, "
    "and that a container was given the GPU."
)
_JETPACK = "A Jetson's driver comes with JetPack. NVIDIA's own builds for it are outside the dataset."
_CUDA_COMPAT = "On data-centre cards under Linux, NVIDIA's cuda-compat package may lift the driver's floor."


def driver_remedies(catalog: Catalog, machine: Machine, judgement: Judgement) -> list[str]:
    """How the same build would run on another driver, if it would."""
    if machine.driver is None or not {DRIVER_TOO_OLD, DRIVER_DROPPED_GPU}.intersection(judgement.causes):
        return []
    if PYTHON_UNSUPPORTED in judgement.causes:  # Judged again by its CUDA, it might be the index's wheel.
        return []
    on_any_driver = judge(catalog, machine._replace(driver=None), judgement.torch)
    if not on_any_driver.passes:
        return []
    remedies = [f"To keep {judgement.torch.label}, change to {driver_range(machine, on_any_driver)}."]
    if (
        DRIVER_TOO_OLD in judgement.causes
        and not machine.has_windows_driver
        and all(map(_is_data_centre, machine.gpus))
    ):
        remedies.append(_CUDA_COMPAT)
    return remedies


def when_nothing_fits(
    machine: Machine, pick: Callable[[Machine], Offer | None], command: Callable[[Offer], str]
) -> list[str]:
    """The single changes to the machine that would let a build run. `pick` gives a machine's build."""

    def would_run(offer: Offer) -> str:
        limits = " with limits" * (offer.judgement.verdict == LIMITED)
        commands = command(offer).replace("\n", " and then ")
        return f"{offer.judgement.torch.label} would run{limits}: {commands}"

    remedies = []
    if machine.driver:
        # The least upgrade that the cards allow, and then the best of any driver.
        least = max((each.first_branch or 0 for each in _bounds(machine)), default=0)
        for driver in (str(least), None) if least else (None,):
            if offer := pick(machine._replace(driver=driver)):
                remedies.append(f"On {driver_range(machine, offer.judgement)}, {would_run(offer)}")
    if machine.python and (offer := pick(machine._replace(python=None))):
        tags = offer.build.wheels(offer.platform).get(offer.wheel.version, {})
        pythons = spell_tags(tags.get("pypi" if offer.wheel.on_pypi else "index", ()))
        remedies.append(f"With another Python{f' ({pythons})' if pythons else ''}, {would_run(offer)}")
    if len(machine.gpus) > 1:
        for gpu in machine.gpus:
            if offer := pick(machine._replace(gpus=(gpu,))):
                remedies.append(f"On the {gpu.name} alone, {would_run(offer)}")
    if any(gpu.capability in JETSON for gpu in machine.gpus):
        remedies.append(_JETPACK)
    return list(dict.fromkeys(remedies))


def driver_range(machine: Machine, judgement: Judgement) -> str:
    """The drivers that serve both the build and the cards. It never goes past a card's last branch."""
    last = min((each.last_branch for each in _bounds(machine) if each.last_branch), default=None)
    if judgement.driver_floor is None:
        return f"a driver up to branch {last}" if last else "another driver"
    if last:
        return f"a driver from {judgement.driver_floor} up to branch {last}"
    return f"driver {judgement.driver_floor} or newer"


def _bounds(machine: Machine) -> list[Generation]:
    return [bounds_of(card.capability) for gpu in machine.gpus for card in gpu.candidates]


def _is_data_centre(gpu: Gpu) -> bool:
    """They are the Teslas, and the cards named by a bare model: NVIDIA A100, NVIDIA L4."""
    maker, _, model = gpu.name.partition(" ")
    bare = model.lstrip("ABGHLVX")
    return maker == "Tesla" or (
        maker == "NVIDIA" and bare != model and bare[:1].isdigit() and model != "GB10"
    )
