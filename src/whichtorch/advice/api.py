"""`whichtorch.check` and `whichtorch.recommend`. docs/advice.md describes them."""

from __future__ import annotations

from whichtorch.advice import installers, remedies
from whichtorch.advice.catalog import Catalog
from whichtorch.advice.findings import FAILS, LIMITED
from whichtorch.advice.machine import Machine, Torch
from whichtorch.advice.question import Description, understand
from whichtorch.advice.ranking import Offer, best_offer, find_fix, rank
from whichtorch.advice.results import CheckResult, Install, Recommendation, Rejected
from whichtorch.advice.spellings import parse_torch
from whichtorch.advice.verdict import ASK_FOR_GPU, judge
from whichtorch.dataset.index import load_for_advice
from whichtorch.dataset.model import Dataset
from whichtorch.errors import InputError
from whichtorch.versions import release_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from os import PathLike


def check(
    gpu: str | Iterable[str] | None = None,
    *,
    torch: str | None = None,
    cuda: str | None = None,
    driver: str | None = None,
    platform: str | None = None,
    python: str | None = None,
    paste: str | None = None,
    installer: str = "pip",
    dataset: Dataset | str | PathLike[str] | None = None,
) -> CheckResult:
    """Say whether a torch build runs on a machine, and what to install if it does not.

    With no `gpu`, `driver`, `platform`, `python` or `paste`, the machine is this one.
    Raises InputError for a value that cannot be read. Too little to go by gives the verdict "unknown".
    """
    _validate(installer, torch=torch, cuda=cuda, driver=driver, platform=platform, python=python, paste=paste)
    catalog = _catalog(dataset)
    question = understand(
        catalog.dataset, Description(_names(gpu), driver, platform, python, paste), torch, cuda
    )
    machine = question.machine
    judgement = judge(catalog, machine, question.torch)

    fix = None
    advice = remedies.driver_remedies(catalog, machine, judgement)
    wants_fix = judgement.verdict in (FAILS, LIMITED) or not (
        judgement.torch.version or judgement.torch.foreign
    )
    if wants_fix and machine.gpus and not machine.unidentified:
        if offer := find_fix(catalog, machine, judgement):
            fix = _install(offer, installer, judgement.torch)
        elif judgement.verdict == FAILS and not advice:
            advice = [
                "No build in the dataset runs on this machine.",
                *remedies.when_nothing_fits(
                    machine,
                    lambda changed: find_fix(catalog, changed, judgement),
                    lambda offer: _install(offer, installer, judgement.torch).command,
                ),
            ]
    return CheckResult(
        judgement.verdict,
        judgement.causes,
        judgement.gpus,
        fix,
        judgement.deciding,
        judgement.symptom,
        tuple(judgement.findings),
        judgement.driver_floor,
        judgement.build.id if judgement.build else None,
        question._replace(torch=judgement.torch),
        tuple(advice),
        tuple(catalog.dataset.notices()),
    )


def recommend(
    gpu: str | Iterable[str] | None = None,
    *,
    torch: str | None = None,
    driver: str | None = None,
    platform: str | None = None,
    python: str | None = None,
    paste: str | None = None,
    installer: str = "pip",
    dataset: Dataset | str | PathLike[str] | None = None,
) -> Recommendation:
    """Pick the best build for all of a machine's GPUs together. `torch` keeps to one release or patch.

    With no `gpu`, `driver`, `platform`, `python` or `paste`, the machine is this one.
    Raises InputError for a value that cannot be read, and unless every GPU is known well enough.
    """
    _validate(installer, torch=torch, driver=driver, platform=platform, python=python, paste=paste)
    catalog = _catalog(dataset)
    named = Torch() if torch is None else parse_torch(torch)
    version = named.version
    if version and release_of(version) not in catalog.releases:
        raise InputError(f"torch {version} is not in the dataset; `whichtorch show` lists what is")
    question = understand(catalog.dataset, Description(_names(gpu), driver, platform, python, paste))
    machine, present = question.machine, question.torch
    _require_known_gpus(catalog, machine, version)
    if named.cuda or named.foreign:
        note = f"All CUDA builds of torch {version} were weighed. `whichtorch check` judges one build."
        question = question._replace(notes=(*question.notes, note))

    ranking = rank(catalog, machine, version)
    best, stable = ranking.best, ranking.newest_stable
    if best is None:
        advice = remedies.when_nothing_fits(
            machine,
            lambda changed: best_offer(catalog, changed, version),
            lambda offer: _install(offer, installer, present).command,
        )
    else:
        advice = [] if present.version or present.cuda else _if_already_satisfied(best, installer)
    return Recommendation(
        _install(best, installer, present) if best else None,
        tuple(_install(offer, installer, present) for offer in ranking.alternatives),
        _install(stable, installer, present) if stable else None,
        tuple(Rejected(build.release, build.cuda, build.id, reason) for build, reason in ranking.passed_over),
        question._replace(torch=Torch(version)),
        tuple(advice),
        tuple(catalog.dataset.notices()),
    )


def _validate(installer: str, **values: object) -> None:
    if installer not in installers.INSTALLERS:
        raise InputError(f"the installer must be one of {', '.join(installers.INSTALLERS)}")
    for name, value in values.items():
        if not (value is None or isinstance(value, str)):
            why = ": as a number, 2.10 would be 2.1" * isinstance(value, float)
            raise InputError(f"{name} must be text, not {type(value).__name__}{why}")


def _names(gpu: str | Iterable[str] | None) -> tuple[str, ...]:
    if gpu is None:
        return ()
    if isinstance(gpu, bytes) or not hasattr(gpu, "__iter__"):
        raise InputError(f"gpu must be a name or several, as text, not {type(gpu).__name__}")
    return (gpu,) if isinstance(gpu, str) else tuple(map(str, gpu))


def _catalog(dataset: Dataset | str | PathLike[str] | None) -> Catalog:
    return Catalog(dataset if isinstance(dataset, Dataset) else load_for_advice(dataset))


def _install(offer: Offer, installer: str, present: Torch) -> Install:
    """A torch of the same release, or of an unknown one, may satisfy the installer in its place."""
    if present.version:
        in_the_way = release_of(present.version) == offer.build.release
        replacing = in_the_way and (present.cuda != offer.build.cuda or present.foreign is not None)
    else:
        replacing = present != Torch()
    return Install.of(offer, offer.command(installer, replacing))


def _if_already_satisfied(offer: Offer, installer: str) -> list[str]:
    flag = installers.reinstall_flag(installer)
    if flag is None or installers.names_its_build(offer.wheel, offer.build.cuda, offer.platform):
        return []
    return [f"If another build of torch {offer.wheel.version} is installed, add {flag}."]


def _require_known_gpus(catalog: Catalog, machine: Machine, version: str | None) -> None:
    if machine.unidentified or not machine.gpus:
        raise InputError(" ".join(machine.unidentified) or f"no GPU was named. {ASK_FOR_GPU}")
    for gpu in machine.gpus:
        if gpu.capability:
            continue
        others = tuple(other for other in machine.gpus if other is not gpu)
        machines = [
            machine._replace(gpus=(*others, gpu._replace(candidates=(card,)))) for card in gpu.candidates
        ]
        offers = [best_offer(catalog, each, version) for each in machines]
        if len({offer and (offer.build.id, offer.judgement.verdict) for offer in offers}) > 1:
            raise InputError(
                f"{gpu.name} can be {gpu.spell_candidates()}, which need different builds: give the full name"
            )
