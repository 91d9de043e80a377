"""Does this torch run on this machine? docs/rules.md gives the rules in words."""

from __future__ import annotations

from whichtorch.advice import coverage, driver_rules, drivers, gpu_rules
from whichtorch.advice.catalog import Build, Catalog
from whichtorch.advice.drivers import Floor
from whichtorch.advice.findings import (
    CPU_BUILD,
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
from whichtorch.advice.generations import Capability, spell
from whichtorch.advice.machine import CPU, Gpu, Machine, Torch
from whichtorch.advice.wheels import Wanted, find_wheel, missing_build, patch_of
from whichtorch.platforms import ARCHITECTURE_FIELDS, LABELS
from whichtorch.versions import numeric, release_of

ASK_FOR_GPU = "Give --gpu NAME, or paste the output of `nvidia-smi -L`."
_ASK_FOR_BUILD = "Give --torch and --cuda, or paste the output of `python -m torch.utils.collect_env`."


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
    oldest: Capability | None = None


def judge(catalog: Catalog, machine: Machine, torch: Torch) -> Judgement:
    """The verdict on what is given. With no driver or no Python, those rules are left out."""
    torch, build, on_wheel = _identify(catalog, machine, torch)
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
        return (*on_wheel, *_card_findings(facts, capability, machine.driver, needed), *on_driver)

    gpus = tuple(
        _gpu_verdict(gpu, [findings_for(card.capability) for card in gpu.candidates]) for gpu in machine.gpus
    )
    missing = [Finding(UNKNOWN, "gpu-not-known", reason) for reason in machine.unidentified]
    if not gpus and not missing:
        missing = [Finding(UNKNOWN, "gpu-not-known", f"No GPU was named. {ASK_FOR_GPU}")]
    common = (*on_wheel, *on_driver, *missing)
    verdict = worst([*(gpu.verdict for gpu in gpus), *(finding.effect for finding in common)])
    return Judgement(verdict, torch, build, gpus, common, needed.version if needed else None)


def _identify(catalog: Catalog, machine: Machine, torch: Torch) -> tuple[Torch, Build | None, list[Finding]]:
    """Find the build's record, and what stands between it and being installed."""
    if torch.cuda == CPU:
        return torch, None, [Finding(FAILS, CPU_BUILD, "This is a CPU-only build, with no code for any GPU.")]
    if torch.foreign:
        fact = f"This torch is {torch.foreign}. The dataset holds only PyTorch's released CUDA wheels."
        return torch, None, [Finding(UNKNOWN, "outside-dataset", fact)]
    if torch.version is None:
        return (
            torch,
            None,
            [Finding(UNKNOWN, "torch-not-known", f"No torch version was found. {_ASK_FOR_BUILD}")],
        )
    release = catalog.releases.get(release_of(torch.version))
    if release is None:
        return torch, None, [_outside_dataset(catalog, torch.version)]

    untagged = torch.cuda is None
    cuda = torch.cuda or catalog.pypi_default(torch.version, machine.platform)
    torch = torch._replace(cuda=cuda)
    plain = f"PyPI's torch {torch.version} for {LABELS[machine.platform]}"
    if cuda is None:
        fact = f"The dataset does not say which CUDA version {plain} has. {_ASK_FOR_BUILD}"
        return torch, None, [Finding(UNKNOWN, "torch-not-known", fact)]
    if cuda == CPU:
        fact = f"With no +cu tag this is {plain}, which is CPU-only."
        return torch, None, [Finding(FAILS, CPU_BUILD, fact, catalog.cpu_wheels_source())]

    version = str(torch.version)
    build = release.builds.get(cuda)
    wanted = Wanted(machine.platform, machine.python, patch_of(version), untagged)
    wheel = (
        find_wheel(catalog, build, wanted)
        if build
        else missing_build(catalog, version, cuda, machine.platform)
    )
    if torch.installed and isinstance(wheel, Finding) and wheel.effect == FAILS:
        return _identify(
            catalog, machine, torch._replace(foreign="a build that PyTorch's index does not list")
        )
    findings = [wheel] if isinstance(wheel, Finding) else []
    if untagged:
        findings.append(
            Finding(NOTE, "pypi-default", f"With no +cu tag this is {plain}, which has CUDA {cuda}.")
        )
    if build and "released" not in build.record and not catalog.is_out(build):
        findings.append(
            Finding(NOTE, "release-not-confirmed", f"No index has confirmed that {build.label} is out.")
        )
    return torch, build, findings


def _outside_dataset(catalog: Catalog, version: str) -> Finding:
    fact = f"torch {version} is not in the dataset"
    if catalog.builds:
        fact += f", which has {catalog.builds[-1].release} to {catalog.builds[0].release}"
    return Finding(UNKNOWN, "outside-dataset", f"{fact}.")


def _facts(build: Build | None, machine: Machine, torch: Torch) -> _Facts:
    windows = machine.has_windows_driver
    cuda = None if torch.cuda == CPU else torch.cuda
    if build is None:
        # A floor follows from the CUDA version alone. Other people's builds may link CUDA in other ways.
        if cuda is None or torch.foreign:
            return _Facts(cuda, torch.architectures, oldest=torch.oldest)
        floor, toolkit = drivers.family_floor(cuda, {}, windows), drivers.toolkit_floor(cuda, {}, windows)
        return _Facts(cuda, torch.architectures, floor=floor, toolkit=toolkit, oldest=torch.oldest)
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
        return [driver_rules.floor_finding(facts.cuda, facts.floor, machine.driver, facts.floor_source)]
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
            elif code.code == coverage.PTX_ONLY:
                found.append(
                    driver_rules.ptx_finding(facts.cuda, facts.toolkit, driver, facts.toolkit_source)
                )
    elif facts.oldest and capability < facts.oldest:
        fact = (
            f"torch itself says that it supports {spell(facts.oldest)} and up, and not {spell(capability)}."
        )
        found.append(Finding(FAILS, coverage.TOO_OLD, fact))
    return [finding for finding in found if finding]


def _gpu_verdict(gpu: Gpu, per_candidate: list[tuple[Finding, ...]]) -> GpuVerdict:
    verdicts = [worst(finding.effect for finding in findings) for findings in per_candidate]
    if len(set(verdicts)) == 1:
        return GpuVerdict(gpu, verdicts[0], tuple(dict.fromkeys(sum(per_candidate, ()))))
    fact = f"{gpu.name} can be {gpu.spell_candidates()}, and their verdicts differ. Give the full name."
    return GpuVerdict(gpu, UNKNOWN, (Finding(UNKNOWN, "gpu-ambiguous", fact),))
