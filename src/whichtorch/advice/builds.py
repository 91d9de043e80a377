"""Which of the dataset's builds a torch is."""

from __future__ import annotations

from whichtorch.advice.catalog import Build, Catalog
from whichtorch.advice.findings import CPU_BUILD, FAILS, NOTE, UNKNOWN, Finding
from whichtorch.advice.machine import CPU, Machine, Torch
from whichtorch.advice.wheels import Wanted, Wheel, find_wheel, missing_build, patch_of
from whichtorch.platforms import LABELS
from whichtorch.versions import release_of

ASK_FOR_BUILD = "Give --torch and --cuda, or paste the output of `python -m torch.utils.collect_env`."


def find_build(catalog: Catalog, machine: Machine, torch: Torch) -> tuple[Torch, Build | None, list[Finding]]:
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
            [Finding(UNKNOWN, "torch-not-known", f"No torch version was found. {ASK_FOR_BUILD}")],
        )
    release = catalog.releases.get(release_of(torch.version))
    if release is None:
        return torch, None, [_outside_dataset(catalog, torch.version)]

    untagged = torch.cuda is None
    cuda = torch.cuda or catalog.pypi_default(torch.version, machine.platform)
    torch = torch._replace(cuda=cuda)
    plain = f"PyPI's torch {torch.version} for {LABELS[machine.platform]}"
    if cuda is None:
        fact = f"The dataset does not say which CUDA version {plain} has. {ASK_FOR_BUILD}"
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
        return find_build(
            catalog, machine, torch._replace(foreign="a build that PyTorch's index does not list")
        )
    findings = [wheel] if isinstance(wheel, Finding) else []
    if untagged:
        findings.append(
            Finding(NOTE, "pypi-default", f"With no +cu tag this is {plain}, which has CUDA {cuda}.")
        )
    if isinstance(wheel, Wheel) and wanted.patch and release.patches and version not in release.patches:
        fact = f"The dataset knows of no patch {version}, so this is the verdict on {release_of(version)}."
        findings.append(Finding(NOTE, "patch-not-known", fact))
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
