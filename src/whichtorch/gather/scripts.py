"""Reading each build's architecture lists from its release branch."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby

from whichtorch.gather.catalogue import Catalogue, build_of_index_wheel, build_of_record, installable
from whichtorch.gather.reader import Reader, Reading, concurrently
from whichtorch.gather.sources import Build, Script, scripts_for
from whichtorch.gather.wheels import OpenedWheel
from whichtorch.parsers.arch_list import ArchList
from whichtorch.parsers.document import Document
from whichtorch.platforms import PLATFORMS
from whichtorch.versions import numeric

Target = tuple[Build, str]


@dataclass(frozen=True)
class ScriptAnswer:
    """`url` is the script that answered or failed, or the expected one when all are absent."""

    url: str
    reading: Reading[ArchList | None] | None


def read_planned_scripts(reader: Reader, catalogue: Catalogue) -> dict[Target, ScriptAnswer]:
    return read_scripts(reader, _planned_targets(catalogue))


def _planned_targets(catalogue: Catalogue) -> set[Target]:
    """Each build and platform that has a wheel, or may have one. A script's other arms are not asked for."""
    on_index = {(build_of_index_wheel(wheel), wheel.platform) for wheel in installable(catalogue.index)}
    covered = {build.release for build, _ in on_index}
    builds = catalogue.listed_builds
    builds |= {build_of_record(record) for record in catalogue.records if record.get("channel") != "unlisted"}
    targets = on_index | {
        (build, platform) for build in builds for platform in PLATFORMS if build.release not in covered
    }
    for record in catalogue.records:
        for platforms in record.get("wheels", {}).values():
            targets |= {(build_of_record(record), platform) for platform in platforms}
    return {target for target in targets if catalogue.wants(target[0])}


def opened_targets(catalogue: Catalogue, wheels: list[OpenedWheel]) -> set[Target]:
    return {(w.build, w.listed.platform) for w in wheels if w.build and catalogue.wants(w.build)}


def read_scripts(reader: Reader, targets: Iterable[Target]) -> dict[Target, ScriptAnswer]:
    def read_branch(of_release: list[Target]) -> list[tuple[Target, ScriptAnswer | None]]:
        return [(target, _read_script(reader, target)) for target in of_release]

    # One thread takes a whole release, as its builds share files and the parsers keep only the last few.
    # The newest go first, in case the host soon stops answering.
    ordered = sorted(targets, key=lambda target: (numeric(target[0].release), target), reverse=True)
    branches = [list(group) for _, group in groupby(ordered, key=lambda target: target[0].release)]
    answers = chain.from_iterable(concurrently(read_branch, branches))
    return {target: answer for target, answer in answers if answer}


def _read_script(reader: Reader, target: Target) -> ScriptAnswer | None:
    build, platform = target
    candidates = scripts_for(build.release, platform)
    for script in candidates:
        url = script.url(build)
        reading = reader.read(url, partial(_evaluate, script, target))
        if not reader.is_absent(url):
            return ScriptAnswer(url, reading)
    return ScriptAnswer(candidates[0].url(build), None) if candidates else None


def _evaluate(script: Script, target: Target, document: Document) -> ArchList | None:
    return script.arch_list(document, target[0].cuda, target[1])
