"""The picker's tables for `check`: what the wheel says, what the hardware says, and what both mean."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from whichtorch.advice import coverage, driver_rules, drivers
from whichtorch.advice.catalog import Build, Catalog
from whichtorch.advice.findings import Finding, causes_of, symptom_of, worst
from whichtorch.advice.generations import CAPABILITIES, Capability
from whichtorch.advice.machine import CPU, Gpu, Machine, Torch
from whichtorch.advice.remedies import driver_range
from whichtorch.advice.verdict import Judgement, judge
from whichtorch.site.halves import hardware_findings, wheel_findings
from whichtorch.site.numbering import Numbering
from whichtorch.site.picker_choices import Choices

# Leading zeros leave a version's value alone, and show where a sentence names the reader's driver.
_MARK = "00000"
_DRIVER_FIELDS = (
    "min_driver_family",
    "toolkit_driver_branch",
    "toolkit_driver_linux",
    "toolkit_driver_windows",
)


class Half(NamedTuple):
    """What is said of a wheel or of the hardware, as indexes into `findings` and `kinds`."""

    findings: tuple[int, ...]
    kind: int


class Hardware(NamedTuple):
    """One capability against the builds that share their code, cuDNN and driver floors."""

    # A row of halves, by driver.
    row: int
    # The findings that hold for every driver. Without them, many cards share a row.
    constant: tuple[int, ...]
    # The text that names the drivers that serve both card and build.
    drivers: int


class Target(NamedTuple):
    """One torch version and CUDA choice on one platform."""

    # A row of halves, by Python.
    row: int
    # Indexes into `hardware`, the choice of CUDA that PyPI's default comes to, and the catalog's builds.
    hardware: int
    cuda: int
    build: int | None


@dataclass(frozen=True)
class _Subject:
    """A build on a platform, and what to leave out of its judgements to get the hardware's half."""

    system: Machine
    torch: Torch
    # The torch's own, or PyPI's default.
    cuda: str | None
    build: Build | None
    on_wheel: tuple[Finding, ...]


class VerdictTables:
    def __init__(self, catalog: Catalog, choices: Choices) -> None:
        self.catalog, self.choices = catalog, choices
        self.texts: Numbering[str] = Numbering()
        self.findings: Numbering[tuple[str, int]] = Numbering()
        # Findings without their words, which is all that a verdict, its causes and its symptom depend on.
        self.kinds: Numbering[tuple[Finding, ...]] = Numbering()
        self.halves: Numbering[Half] = Numbering()
        self.rows: Numbering[tuple[int, ...]] = Numbering()
        # Per set of builds with the same facts, by capability.
        self.hardware: list[list[Hardware]] = []
        self.build_indexes = {build.id: index for index, build in enumerate(catalog.builds)}
        self._hardware_indexes: dict[Hashable, int] = {}
        self._wheel_rows: dict[tuple[str, Torch], tuple[int, Judgement]] = {}
        self._drivers = [_MARK + driver for driver in choices.drivers if driver]
        self._card_classes = {capability: self._classes_for_card(capability) for capability in CAPABILITIES}

    def target(self, system: Machine, torch: Torch) -> Target:
        # WSL has the wheels of Linux.
        key = (system.platform, torch)
        if key not in self._wheel_rows:
            judgement = judge(self.catalog, system, torch)
            self._wheel_rows[key] = self._wheel_row(system, torch, judgement), judgement
        row, judgement = self._wheel_rows[key]
        cuda, build = judgement.torch.cuda, judgement.build
        return Target(
            row,
            self._hardware_index(_Subject(system, torch, cuda, build, wheel_findings(judgement))),
            self.choices.cudas.index(cuda),
            self.build_indexes[build.id] if build else None,
        )

    def verdicts_by_driver(self, target: Target, capability: int) -> list[str]:
        row = self.rows.values[self.hardware[target.hardware][capability].row]
        kinds = {half: self.kinds.values[self.halves.values[half].kind] for half in set(row)}
        verdicts = {half: worst(finding.effect for finding in kind) for half, kind in kinds.items()}
        return [verdicts[half] for half in row]

    def as_json(self) -> dict[str, Any]:
        outcomes: Numbering[tuple[str, tuple[str, ...], str | None]] = Numbering()
        kinds = self.kinds.values
        joined = [[outcomes(_outcome(wheel + hardware)) for hardware in kinds] for wheel in kinds]
        return {
            "texts": self.texts.values,
            "findings": self.findings.values,
            "halves": self.halves.values,
            "rows": self.rows.values,
            "hardware": self.hardware,
            "joined": joined,
            "outcomes": outcomes.values,
        }

    def _said(self, findings: Iterable[Finding], blanks: dict[str, str]) -> tuple[int, ...]:
        """`blanks` maps the reader's own values to the placeholders that the page fills in again."""
        return tuple(
            self.findings((each.effect, self.texts(_blanked(each.fact, blanks)))) for each in findings
        )

    def _kind(self, findings: Iterable[Finding]) -> int:
        return self.kinds(tuple(map(_without_words, findings)))

    def _wheel_row(self, system: Machine, torch: Torch, any_python: Judgement) -> int:
        blanks = {
            f"torch {torch.version} ": "torch {torch} ",
            f"with CUDA {torch.cuda} ": "with CUDA {cuda} ",
        }
        halves = []
        # Where there is no such build, no Python changes that.
        for python in self.choices.pythons if any_python.build else [None]:
            judgement = judge(self.catalog, system._replace(python=python), torch) if python else any_python
            findings = wheel_findings(judgement)
            said = self._said(findings, {**blanks, f"for Python {python},": "for Python {python},"})
            halves.append(self.halves(Half(said, self._kind(findings))))
        return self.rows(tuple(halves if any_python.build else halves * len(self.choices.pythons)))

    def _hardware_index(self, subject: _Subject) -> int:
        record = subject.build.record if subject.build else {}
        facts = (
            subject.system.has_windows_driver,
            subject.cuda,
            subject.build and subject.build.architectures(subject.system.platform),
            *(record.get(field) for field in ("cudnn_version", *_DRIVER_FIELDS)),
        )
        if facts not in self._hardware_indexes:
            self._hardware_indexes[facts] = len(self.hardware)
            classes = self._classes_for_build(subject)
            self.hardware.append([self._hardware(subject, each, *classes) for each in CAPABILITIES])
        return self._hardware_indexes[facts]

    def _hardware(
        self, subject: _Subject, capability: Capability, floor_classes: list[int], toolkit_met: list[bool]
    ) -> Hardware:
        """Ask `judge` about one driver of each class that the rules tell apart."""
        machine = subject.system._replace(gpus=(Gpu.of(capability),))
        any_driver = judge(self.catalog, machine, subject.torch)
        needs_ptx = any(finding.code == coverage.PTX_ONLY for finding in any_driver.findings)
        ptx_classes = toolkit_met if needs_ptx else [False] * len(toolkit_met)
        classes = list(zip(self._card_classes[capability], floor_classes, ptx_classes, strict=True))
        examples = dict(zip(classes, self._drivers, strict=True))

        found: dict[str | None, tuple[Finding, ...]] = {None: hardware_findings(any_driver, subject.on_wheel)}
        for example in examples.values():
            judgement = judge(self.catalog, machine._replace(driver=example), subject.torch)
            found[example] = hardware_findings(judgement, subject.on_wheel)
        constant = [each for each in found[None] if all(each in findings for findings in found.values())]
        halves = {}
        for driver, findings in found.items():
            varying = [each for each in findings if each not in constant]
            said = self._said(varying, {driver: "{driver}"} if driver else {})
            halves[driver] = self.halves(Half(said, self._kind(findings)))
        return Hardware(
            self.rows((halves[None], *(halves[examples[each]] for each in classes))),
            self._said(constant, {}),
            self.texts(driver_range(machine, any_driver)),
        )

    def _classes_for_card(self, capability: Capability) -> list[int]:
        return _classes({each: driver_rules.card_finding(capability, each) for each in self._drivers})

    def _classes_for_build(self, subject: _Subject) -> tuple[list[int], list[bool]]:
        cuda = subject.cuda
        if cuda is None or cuda == CPU:
            return [0] * len(self._drivers), [False] * len(self._drivers)
        record, windows = subject.build.record if subject.build else {}, subject.system.has_windows_driver
        floor = drivers.family_floor(cuda, record, windows)
        toolkit = drivers.toolkit_floor(cuda, record, windows)
        return (
            _classes({each: driver_rules.floor_finding(cuda, floor, each, None) for each in self._drivers}),
            [bool(toolkit and toolkit.met_by(each)) for each in self._drivers],
        )


def _classes(by_driver: dict[str, Finding | None]) -> list[int]:
    """Two drivers are of one class when the same is said of both."""
    said: Numbering[str | None] = Numbering()
    return [
        said(finding.fact.replace(driver, "") if finding else None) for driver, finding in by_driver.items()
    ]


def _blanked(fact: str, blanks: dict[str, str]) -> str:
    for value, placeholder in blanks.items():
        fact = fact.replace(value, placeholder)
    return fact


@lru_cache(maxsize=4096)
def _without_words(finding: Finding) -> Finding:
    return finding._replace(fact="", source=None)


def _outcome(findings: tuple[Finding, ...]) -> tuple[str, tuple[str, ...], str | None]:
    verdict = worst(finding.effect for finding in findings)
    return verdict, tuple(causes_of(findings)), symptom_of(findings, verdict)
