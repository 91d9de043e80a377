"""The architecture list that a shell script hands to the build."""

import re
from collections.abc import Mapping
from dataclasses import replace

from whichtorch.parsers.arch_list import ArchList
from whichtorch.parsers.build_script import LIST, Budget, resolved
from whichtorch.parsers.document import Document, Quote
from whichtorch.parsers.shell.assigning import BASE, BUILD, EXPORTED
from whichtorch.parsers.shell.builtins import Commands
from whichtorch.parsers.shell.expansion import ARGUMENTS
from whichtorch.parsers.shell.machine import ERREXIT, ON, OUTPUT, Landing, Machine
from whichtorch.parsers.shell.reading import read
from whichtorch.parsers.variables import UNSET, Known, State, Unknown, Value, known_list
from whichtorch.versions import cuda_tag

_EXPORT = re.compile(rf"^[^#\n]{{0,200}}?\b(?:export|declare -x)\b[^#\n]{{0,200}}?\b{LIST}\b", re.MULTILINE)


def release_inputs(cuda: str, host: str) -> dict[str, str | None]:
    """The environment of a release build of a wheel. None is a variable that is not set."""
    suffix = "-aarch64" if host == "aarch64" else ""
    return {
        # Upstream's scripts take either spelling, but cannot split a tag such as cu1310.
        "DESIRED_CUDA": cuda_tag(cuda) if len(cuda) == len("12.8") else cuda,
        "CUDA_VERSION": cuda,
        "GPU_ARCH_VERSION": cuda + suffix,
        "GPU_ARCH_TYPE": "cuda" + suffix,
        "ARCH": host,
        "PACKAGE_TYPE": "manywheel",
        "BUILD_PYTHONLESS": None,
        f"OVERRIDE_{LIST}": None,
    }


def last_export_line(document: Document) -> int | None:
    exports = list(_EXPORT.finditer(document.text))
    return document.quote(*exports[-1].span()).line if exports else None


def exported_list(document: Document, inputs: Mapping[str, str | None], host: str) -> ArchList | None:
    """None where the script fails before it has exported the list, or ends without setting it."""
    statements = read(document).statements
    commands = Commands(host, frozenset({*inputs, LIST, "IFS"}), statements[-1] if statements else None)
    machine = Machine(Budget(document), commands)
    state: State | None = {
        **dict.fromkeys((LIST, EXPORTED, BASE, BUILD, ERREXIT), UNSET),
        **{name: Known(text) for name, text in inputs.items()},
        ARGUMENTS: Unknown("the script's arguments", 1),
        OUTPUT: Unknown("the script's output", 1),
        "IFS": Known(" \t\n"),
    }
    export_line = last_export_line(document) or 0
    before_export, after_export = Landing(), Landing()
    for statement in statements:
        machine.context.exit = after_export if statement.line > export_line else before_export
        state = machine.paths.join(*machine.run(statement, state))
    # A wheel was published, so the paths that fail were not taken. But where the script fails for
    # certain after the export, the list is still the one that it states for this CUDA version.
    state = machine.paths.join(state, machine.paths.join(before_export.succeeded, after_export.succeeded))
    if state is None and after_export.failed is not None and after_export.failed[EXPORTED] == ON:
        state = after_export.failed
    return None if state is None else _result(document, state, commands.handed_over)


def _result(document: Document, state: State, handed_over: list[tuple[Value, int]]) -> ArchList | None:
    value, exported = known_list(document, state, handed_over), state[EXPORTED]
    if value.text is None and exported == UNSET:
        return None
    if isinstance(exported, Unknown):
        raise exported.error(document)
    result = resolved(document, value.text or "", value.quotes)
    if exported != ON:
        raise document.error(f"{LIST} is set but not exported", result.quotes[-1].line)
    build = _quote(state[BUILD])
    return replace(result, base=_quote(state[BASE]), build=build) if build else result


def _quote(value: Value) -> Quote | None:
    return (
        min(value.quotes, key=lambda quote: quote.line) if isinstance(value, Known) and value.text else None
    )
