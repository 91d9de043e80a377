"""Builds against GPU generations."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from whichtorch.advice.catalog import Build, Catalog
from whichtorch.advice.findings import FAILS, LIMITED, NO_SUCH_BUILD, RUNS, UNKNOWN, worst
from whichtorch.advice.generations import (
    CAPABILITIES,
    GB10,
    GENERATIONS,
    JETSON,
    Capability,
    Generation,
    spell,
)
from whichtorch.advice.machine import Gpu, Machine, Torch
from whichtorch.advice.verdict import judge
from whichtorch.platforms import AARCH64, PLATFORMS
from whichtorch.site.halves import hardware_findings, wheel_findings

SOME = "some"
NO_WHEEL = "no-wheel"
STATES = {
    RUNS: "Runs",
    SOME: "Runs on some cards",
    LIMITED: "Runs with limits",
    FAILS: "Does not run",
    UNKNOWN: "Not known",
    NO_WHEEL: "No wheel",
}


@dataclass(frozen=True)
class Cell:
    state: str
    # Which capabilities have which verdict, where they differ.
    detail: str = ""

    @property
    def label(self) -> str:
        return self.detail or STATES[self.state]

    @property
    def serves(self) -> bool:
        return self.state in (RUNS, SOME, LIMITED)


@dataclass(frozen=True)
class Row:
    """One build on one platform."""

    build: Build
    # By generation's name.
    cells: dict[str, Cell]
    has_wheel: bool


@dataclass(frozen=True)
class Matrix:
    # Those that any build serves, oldest first.
    generations: list[Generation]
    # Per platform, newest build first.
    rows: dict[str, list[Row]]

    def by_release(self, platform: str) -> list[list[Row]]:
        shown = (row for row in self.rows[platform] if row.has_wheel)
        return [list(rows) for _, rows in groupby(shown, key=lambda row: row.build.release)]


def matrix_of(catalog: Catalog) -> Matrix:
    rows = {name: [_row(catalog, build, name) for build in catalog.builds] for name in PLATFORMS}
    served = {
        name for each in rows.values() for row in each for name, cell in row.cells.items() if cell.serves
    }
    return Matrix([generation for generation in GENERATIONS if generation.name in served], rows)


def _row(catalog: Catalog, build: Build, platform: str) -> Row:
    system = Machine(platform=platform)
    torch = Torch(build.release, build.cuda, architectures=build.architectures(platform))
    on_wheel = wheel_findings(judge(catalog, system, torch))
    if not torch.architectures:
        state = NO_WHEEL if any(finding.code == NO_SUCH_BUILD for finding in on_wheel) else UNKNOWN
        return Row(build, {generation.name: Cell(state) for generation in GENERATIONS}, state != NO_WHEEL)

    def verdict(capability: Capability) -> str:
        judgement = judge(catalog, system._replace(gpus=(Gpu.of(capability),)), torch)
        return worst(finding.effect for finding in hardware_findings(judgement, on_wheel))

    cells = {
        generation.name: _cell({each: verdict(each) for each in _cards_of(generation, platform)})
        for generation in GENERATIONS
    }
    return Row(build, cells, True)


def _cards_of(generation: Generation, platform: str) -> Iterable[Capability]:
    """Jetson modules are left to the generation's own page, or nearly every cell would say "some"."""
    for capability in generation.capabilities:
        if (
            capability in CAPABILITIES
            and capability not in JETSON
            and (capability != GB10 or platform == AARCH64)
        ):
            yield capability


def _cell(verdicts: dict[Capability, str]) -> Cell:
    kinds = [kind for kind in STATES if kind in verdicts.values()]
    if len(kinds) == 1:
        return Cell(kinds[0])
    parts = [
        f"{STATES[kind]}: {', '.join(spell(each) for each, verdict in verdicts.items() if verdict == kind)}"
        for kind in kinds
    ]
    return Cell(SOME if FAILS in kinds else LIMITED, ". ".join(parts))
