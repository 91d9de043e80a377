"""Does this torch run on this machine? docs/rules.md gives the rules in words."""

from __future__ import annotations

from whichtorch.advice import coverage, driver_rules, drivers, gpu_rules
from whichtorch.advice.builds import ASK_FOR_BUILD, find_build
from whichtorch.advice.catalog import Build, Catalog
from whichtorch.advice.drivers import Floor
from whichtorch.advice.findings import (
    DRIVER_TOO_OLD,
    FAILS,
    LIMITED,
    NOTE,
    RUNS,
    UNKNOWN,
    Finding,
    causes_of,
    symptom_of,
    worst,
)
from whichtorch.advice.frozen import NamedTuple
from whichtorch.advice.generations import Capability
from whichtorch.advice.machine import CPU, Gpu, Machine, Torch
from whichtorch.platforms import ARCHITECTURE_FIELDS, LABELS
from whichtorch.versions import numeric

ASK_FOR_GPU = "Give --gpu NAME, or paste the output of `nvidia-smi -L`."


class GpuVerdict(NamedTuple):
    gpu: Gpu
    verdict: str
    # Those about this card, and those that hold for the whole machine.
    findings: tuple[Finding, ...]

    @property
    def deciding(self) -> Finding:
        return next(finding for finding in self.findings if finding.effect == self.verdict)

    @property
    def causes(self) -> list[str]:
        return causes_of(self.findings)

    @property
    def symptom(self) -> str | None:
        return symptom_of(self.findings, self.verdict)


class Judgement(NamedTuple):
    verdict: str
    # What was judged. For an untagged version, `cuda` is PyPI's default.
    torch: Torch
    build: Build | None
    gpus: tuple[GpuVerdict, ...]
    # Those that hold whatever the card.
    common: tuple[Finding, ...]
    # The oldest driver that the build and the cards allow.
    driver_floor: str | None

    @property
    def passes(self) -> bool:
        return self.verdict in (RUNS, LIMITED)

    @property
    def findings(self) -> list[Finding]:
        return list(dict.fromkeys([*(each for gpu in self.gpus for each in gpu.findings), *self.common]))

    @property
    def deciding(self) -> Finding:
        return next(finding for finding in self.findings if finding.effect == self.verdict)

    @property
    def causes(self) -> list[str]:
        return causes_of(self.findings)

    @property
    def symptom(self) -> str | None:
        return symptom_of(self.findings, self.verdict)


class _Facts(NamedTuple):
    """What the rules need to know of a build on one platform."""

    cuda: str | None = None
    architectures: str | None = None
    architectures_source: str | None = None
    cudnn: str | None = None
    cudnn_source: str | None = None
    floor: Floor | None = None
    floor_source: str | None = None
    toolkit: Floor | None = None
    toolkit_source: str | None = None


def judge(catalog: Catalog, machine: Machine, torch: Torch) -> Judgement:
    """The verdict on what is given. With no driver or no Python, those rules are left out."""
    torch, build, on_wheel = find_build(catalog, machine, torch)
    facts = _facts(build, machine, torch)
    if build and not facts.architectures and not any(each.effect != NOTE for each in on_wheel):
        fact = f"The dataset has no list of architectures for {build.label} on {LABELS[machine.platform]}."
        on_wheel.append(Finding(UNKNOWN, "architectures-not-known", fact))

    capabilities = [gpu.capability for gpu in machine.gpus if gpu.capability]
    needed = _needed_driver(facts, capabilities)
    on_driver = _driver_findings(facts, machine, torch)
    if mixed := gpu_rules.shared_cudnn_finding(facts.cudnn, capabilities):
        on_driver.append(mixed)

    def findings_for(capability: Capability) -> tuple[Finding, ...]:
        # A card's own faults come before the driver's floor, because no upgrade would mend them.
        on_card = _card_findings(facts, capability, machine.driver, needed)
        if not facts.architectures and (warned := gpu_rules.warning_finding(torch, capability)):
            on_card.append(warned)
        return (*on_wheel, *on_card, *on_driver)

    gpus = tuple(
        _gpu_verdict(gpu, [findings_for(card.capability) for card in gpu.candidates]) for gpu in machine.gpus
    )
    missing = [Finding(UNKNOWN, "gpu-not-known", reason) for reason in machine.unidentified]
    if not gpus and not missing:
        missing = [Finding(UNKNOWN, "gpu-not-known", f"No GPU was named. {ASK_FOR_GPU}")]
    common = (*on_wheel, *on_driver, *missing)
    verdict = worst([*(gpu.verdict for gpu in gpus), *(finding.effect for finding in common)])
    return Judgement(verdict, torch, build, gpus, common, needed.version if needed else None)


def _facts(build: Build | None, machine: Machine, torch: Torch) -> _Facts:
    windows = machine.has_windows_driver
    cuda = None if torch.cuda == CPU else torch.cuda
    if build is None:
        # A floor follows from the CUDA version alone. Other people's builds may link CUDA in other ways.
        if cuda is None or torch.foreign:
            return _Facts(cuda, torch.architectures)
        floor, toolkit = drivers.family_floor(cuda, {}, windows), drivers.toolkit_floor(cuda, {}, windows)
        return _Facts(cuda, torch.architectures, floor=floor, toolkit=toolkit)
    return _Facts(
        build.cuda,
        torch.architectures or build.architectures(machine.platform),
        None if torch.architectures else build.source(ARCHITECTURE_FIELDS[machine.platform]),
        build.record.get("cudnn_version"),
        build.source("cudnn_version"),
        drivers.family_floor(build.cuda, build.record, windows),
        build.source("min_driver_family"),
        drivers.toolkit_floor(build.cuda, build.record, windows),
        build.source("toolkit_driver_linux") or build.source("toolkit_driver_branch"),
    )


def _needed_driver(facts: _Facts, capabilities: list[Capability]) -> Floor | None:
    floors = [facts.floor]
    for capability in capabilities:
        if first := driver_rules.bounds_of(capability).first_branch:
            floors.append(Floor.of_branch(first))
        listed = facts.architectures
        if listed and coverage.coverage(listed, capability, facts.cuda).kind == coverage.PTX_ONLY:
            floors.append(facts.toolkit)
    return max(filter(None, floors), key=lambda floor: numeric(floor.version), default=None)


def _driver_findings(facts: _Facts, machine: Machine, torch: Torch) -> list[Finding]:
    if facts.cuda and not torch.foreign:
        floor = driver_rules.floor_finding(facts.cuda, facts.floor, machine.driver, facts.floor_source)
        if torch.rejects_driver and floor.effect == RUNS:
            fact = (
                "The pasted error says that the driver is too old, but it is not for this build. "
                f"So the error is from another build, or another interpreter. {ASK_FOR_BUILD}"
            )
            return [Finding(UNKNOWN, "torch-not-known", fact), floor]
        return [floor]
    if torch.rejects_driver:
        return [Finding(FAILS, DRIVER_TOO_OLD, "torch itself says that the driver is too old for its CUDA.")]
    return []


def _card_findings(
    facts: _Facts, capability: Capability, driver: str | None, needed: Floor | None
) -> list[Finding]:
    found = [driver_rules.card_finding(capability, driver) if driver else None]
    if facts.architectures:
        code = gpu_rules.code_finding(facts.architectures, capability, facts.cuda, facts.architectures_source)
        found.append(code)
        if code.effect != FAILS:
            found.append(gpu_rules.cudnn_finding(facts.cudnn, capability, facts.cudnn_source))
            if driver is None:
                found.append(driver_rules.no_driver_finding(capability, needed))
            if code.code == coverage.PTX_ONLY:
                found.append(
                    driver_rules.ptx_finding(facts.cuda, facts.toolkit, driver, facts.toolkit_source)
                )
    return [finding for finding in found if finding]


def _gpu_verdict(gpu: Gpu, per_candidate: list[tuple[Finding, ...]]) -> GpuVerdict:
    verdicts = [worst(finding.effect for finding in findings) for findings in per_candidate]
    if len(set(verdicts)) == 1:
        return GpuVerdict(gpu, verdicts[0], tuple(dict.fromkeys(sum(per_candidate, ()))))
    fact = f"{gpu.name} can be {gpu.spell_candidates()}, and their verdicts differ. Give the full name."
    return GpuVerdict(gpu, UNKNOWN, (Finding(UNKNOWN, "gpu-ambiguous", fact),))
