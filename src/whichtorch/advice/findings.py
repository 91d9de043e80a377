"""The facts that a verdict rests on."""

from __future__ import annotations

from whichtorch.advice import coverage
from whichtorch.advice.frozen import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

RUNS = "runs"
LIMITED = "runs-with-limits"
UNKNOWN = "unknown"
FAILS = "fails"
NOTE = "note"
_BEST_TO_WORST = (RUNS, LIMITED, UNKNOWN, FAILS)

NO_SUCH_BUILD = "no-such-build"
PYTHON_UNSUPPORTED = "python-unsupported"
CPU_BUILD = "cpu-build"
DRIVER_DROPPED_GPU = "driver-dropped-gpu"
DRIVER_TOO_OLD = "driver-too-old"
CUDNN_UNSUPPORTED = "cudnn-unsupported"
CAUSES = (
    NO_SUCH_BUILD,
    PYTHON_UNSUPPORTED,
    CPU_BUILD,
    DRIVER_DROPPED_GPU,
    coverage.TOO_OLD,
    coverage.TOO_NEW,
    DRIVER_TOO_OLD,
    CUDNN_UNSUPPORTED,
)

_NOT_INSTALLABLE = 'The install fails with "No matching distribution found for torch".'
_NO_KERNELS = (
    'torch.cuda.is_available() is True, and the first kernel fails with "no kernel image is available".'
)
# In the order in which a person meets them: the first hides the rest.
_SYMPTOMS = {
    NO_SUCH_BUILD: _NOT_INSTALLABLE,
    PYTHON_UNSUPPORTED: _NOT_INSTALLABLE,
    CPU_BUILD: 'torch.cuda.is_available() is False, and .cuda() says "Torch not compiled with CUDA enabled".',
    DRIVER_DROPPED_GPU: "The driver ignores this GPU. With no other, torch.cuda.is_available() is False.",
    DRIVER_TOO_OLD: "torch.cuda.is_available() is False.",
    coverage.TOO_OLD: _NO_KERNELS,
    coverage.TOO_NEW: _NO_KERNELS,
    coverage.PTX_ONLY: "The first use of each kernel is slow, while the driver compiles it.",
    coverage.NO_RUNTIME_COMPILER: "Precompiled kernels run. Triton and other run-time compilation fail.",
    coverage.ORIN_REPORTED: "torch warns that the GPU is not supported, and is reported to run all the same.",
    CUDNN_UNSUPPORTED: "Kernels run, but convolutions fail unless torch.backends.cudnn.enabled is False.",
}


class Finding(NamedTuple):
    # A verdict, or NOTE for what changes none.
    effect: str
    # One of CAUSES, or another name for the kind of fact.
    code: str
    # One or more sentences.
    fact: str
    # The URL of the document that the dataset cites. None where the fact is one of the rules.
    source: str | None = None
    # Where it differs from the usual one for the code.
    own_symptom: str | None = None

    def to_dict(self) -> dict[str, str | None]:
        return {"effect": self.effect, "code": self.code, "fact": self.fact, "source": self.source}


def worst(effects: Iterable[str]) -> str:
    return max((each for each in effects if each != NOTE), key=_BEST_TO_WORST.index, default=UNKNOWN)


def causes_of(findings: Iterable[Finding]) -> list[str]:
    codes = {finding.code for finding in findings if finding.effect in (FAILS, LIMITED)}
    return [cause for cause in CAUSES if cause in codes]


def symptom_of(findings: Iterable[Finding], verdict: str) -> str | None:
    deciding = {finding.code: finding for finding in findings if finding.effect == verdict}
    for code, symptom in _SYMPTOMS.items():
        if code in deciding:
            return deciding[code].own_symptom or symptom
    return None
