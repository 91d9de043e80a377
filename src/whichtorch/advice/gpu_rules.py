"""What a build's code and cuDNN mean for one card."""

from __future__ import annotations

from functools import lru_cache

from whichtorch import architectures
from whichtorch.advice import coverage
from whichtorch.advice.findings import CUDNN_UNSUPPORTED, FAILS, LIMITED, NOTE, RUNS, Finding
from whichtorch.advice.generations import JETSON, Capability, generation_of, spell
from whichtorch.advice.machine import Torch
from whichtorch.versions import numeric

# From each cuDNN version on, the oldest capability that it supports. From NVIDIA's support matrices.
_CUDNN_FLOORS = (((9, 11), (7, 5)), ((8, 9, 5), (5, 0)), ((0,), (3, 5)))
# For these versions, support below 5.0 is not established.
_CUDNN_UNSURE = ((8, 6), (8, 9, 5))


@lru_cache(maxsize=4096)
def code_finding(listed: str, capability: Capability, cuda: str | None, source: str | None) -> Finding:
    found = coverage.coverage(listed, capability, cuda)
    generation = generation_of(capability)
    gpu = spell(capability) + (f" ({generation.name})" if generation else "")
    if found.target is None:
        targets = architectures.canonical(listed).replace(";", ", ")
        return Finding(FAILS, found.kind, f"The build has no code for {gpu}, only for {targets}.", source)
    code = spell(found.target[:2])
    if found.kind == coverage.PTX_ONLY:
        fact = f"The build has no code for {gpu}, but the driver can compile its PTX for {code}."
    elif found.kind == coverage.ORIN_REPORTED:
        fact = (
            f"The build has no code for {gpu}, but Orin on JetPack 7 is reported to run its code for {code}."
        )
    elif found.kind == coverage.NO_RUNTIME_COMPILER:
        fact = f"The build's code for {code} runs on {gpu}, but the compilers of CUDA {cuda} do not know it."
    elif found.target[:2] == capability:
        fact = f"The build has code for {gpu}."
    else:
        fact = f"The build has code for {code}, which runs on {gpu}."
    return Finding(LIMITED if found.limited else RUNS, found.kind, fact, source)


def warning_finding(torch: Torch, capability: Capability) -> Finding | None:
    """What torch's own warning settles, where the build's list is not known."""
    if torch.oldest is None:
        return None
    if capability < torch.oldest:
        fact = (
            f"torch itself says that it supports {spell(torch.oldest)} and up, and not {spell(capability)}."
        )
        return Finding(FAILS, coverage.TOO_OLD, fact)
    # On Orin it warns even of builds that run.
    if capability in torch.rejected_gpus and capability not in JETSON:
        return Finding(
            FAILS, coverage.TOO_NEW, f"torch itself says that it has no code for {spell(capability)}."
        )
    return None


@lru_cache(maxsize=1024)
def cudnn_finding(cudnn: str | None, capability: Capability, source: str | None) -> Finding | None:
    if cudnn is None:
        unsure = capability < _CUDNN_FLOORS[0][1]
    else:
        floor = _cudnn_floor(cudnn)
        if capability < floor:
            fact = f"The build's cuDNN {cudnn} supports {spell(floor)} and up, and not {spell(capability)}."
            return Finding(LIMITED, CUDNN_UNSUPPORTED, fact, source)
        unsure = capability < (5, 0) and _CUDNN_UNSURE[0] <= numeric(cudnn) < _CUDNN_UNSURE[1]
    if not unsure:
        return None
    which = f"cuDNN {cudnn}" if cudnn else "the build's cuDNN"
    return Finding(
        NOTE, "cudnn-not-known", f"Whether {which} supports {spell(capability)} is not established."
    )


def shared_cudnn_finding(cudnn: str | None, capabilities: list[Capability]) -> Finding | None:
    """The warning for a machine that mixes old and new cards."""
    since, floor = _CUDNN_FLOORS[0]
    if not (
        cudnn and capabilities and numeric(cudnn) >= since and min(capabilities) < floor <= max(capabilities)
    ):
        return None
    fact = (
        f"With cuDNN {cudnn}, one visible card below {spell(floor)} is reported to break cuDNN for the "
        "others too. Hide it with CUDA_VISIBLE_DEVICES."
    )
    return Finding(NOTE, "cudnn-mixed-gpus", fact)


def _cudnn_floor(cudnn: str) -> Capability:
    return next(floor for since, floor in _CUDNN_FLOORS if numeric(cudnn) >= since)
