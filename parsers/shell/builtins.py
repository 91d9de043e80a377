"""What one simple command does: an assignment, a function, a builtin, or a program that is not run."""

import re
from dataclasses import dataclass, field

from whichtorch.parsers.build_script import LIST
from whichtorch.parsers.shell import assigning, comparisons
from whichtorch.parsers.shell.commands import DECLARATIONS
from whichtorch.parsers.shell.expansion import ARGUMENT_END, ARGUMENTS, integer
from whichtorch.parsers.shell.machine import ERREXIT, ON, OUTPUT, Landing, Machine, Outcome
from whichtorch.parsers.shell.syntax import Assignment, Command, Text, Word, literal
from whichtorch.parsers.variables import UNSET, Known, State, Unknown, Value

# Upstream's scripts source these to run the build, or to prepare Python for it. None sets the list.
BUILD_STEPS = frozenset({"build_common.sh", "build_libtorch.sh", "aarch64_ci_setup.sh"})

_OVERWRITING = frozenset({"read", "mapfile", "readarray", "getopts", "let", "wait"})
_REFUSED = frozenset({"eval", "alias", "builtin", "command", "coproc", "enable", "fc", "shopt", "time"})
_NOT_THE_BUILD = frozenset({"cat", "cd", "cp", "ln", "ls", "mkdir", "mv", "popd", "printf", "pushd", "rm"})
_HARMLESS_OPTIONS = re.compile(r"[-+][euxvEo]+|errexit|nounset|xtrace|pipefail|errtrace|verbose")
_HARMLESS_SIGNALS = re.compile(r"EXIT|0|(SIG)?(INT|TERM|HUP)")


@dataclass
class Commands:
    """Runs commands for a machine, and notes the list that each one that may be the build was given."""

    host: str
    inputs: frozenset[str]
    last_statement: object
    handed_over: list[tuple[Value, int]] = field(default_factory=list)

    def __call__(self, machine: Machine, command: Command, state: State) -> Outcome:
        if not command.words:
            return _assign(machine, command.assignments, state)
        name = literal(command.words[0])
        if name in DECLARATIONS and not command.assignments and f"{name}()" not in state:
            return assigning.declare(machine, name, command.words[1:], state)
        words = tuple(word for word in command.words if not isinstance(word, Assignment))
        if name == "time" and words[1:] and not command.assignments:
            words = words[1:]
        first, *arguments = machine.fields(words, state) or [Known(":")]
        if isinstance(first, Unknown) and not _has_slash(words[0]):
            raise machine.not_understood("a command whose name is unknown")
        name = "a program" if isinstance(first, Unknown) else first.text or ""
        # Bash keeps some of these assignments after the command, and drops the others.
        prefixed = {assignment.name for assignment in command.assignments}
        if LIST in prefixed or (prefixed and (f"{name}()" in state or name in ("source", ".", "unset"))):
            raise machine.not_understood("an assignment in front of this command")
        if f"{name}()" in state:
            return _call(machine, name, arguments, state)
        if name in ("source", "."):
            return self._source(machine, command, words[1:], state)
        return _builtin(machine, name, arguments, state) or self._program(
            machine, name, words, arguments, state
        )

    def _source(self, machine: Machine, command: Command, words: tuple[Word, ...], state: State) -> Outcome:
        file = machine.value(_base_name(words[0]) if words else (), state)
        expected = isinstance(file, Known) and (file.text or "").rpartition("/")[2] in BUILD_STEPS
        if not expected and (command is not self.last_statement or state[assigning.EXPORTED] != ON):
            raise machine.not_understood("`source` of another file")
        self._note(machine, state)
        others = [name for name in state if name.isidentifier() and name not in self.inputs]
        state = machine.paths.put(state, dict.fromkeys(others, machine.unknown("a sourced file")))
        return machine.unknown_result(state, "a sourced file")

    def _program(
        self, machine: Machine, name: str, words: tuple[Word, ...], arguments: list[Value], state: State
    ) -> Outcome:
        texts = [argument.text if isinstance(argument, Known) else None for argument in arguments]
        if name == "uname" and texts in (["-m"], ["--machine"]):
            return _print(machine, Known(self.host + "\n"), state), None
        if name not in _NOT_THE_BUILD:
            written = "".join(part.text for word in words for part in word if isinstance(part, Text))
            if any(LIST in (text or "") for text in (name, written, *texts)):
                raise machine.not_understood(f"giving {LIST} to {name[:40]!r}")
            self._note(machine, state)
        outcome = machine.unknown_result(state, repr(name[:40]))
        return machine.land(machine.context.exit, outcome) if name == "exec" and arguments else outcome

    def _note(self, machine: Machine, state: State) -> None:
        if state[assigning.EXPORTED] != UNSET and not machine.context.captured:
            self.handed_over.append((state[LIST], machine.budget.line))


def _assign(machine: Machine, assignments: tuple[Assignment, ...], state: State) -> Outcome:
    # The status is that of the last `$( )`, if there is one.
    may_succeed, may_fail = True, False
    for assignment in assignments:
        machine.captured = None
        value = assigning.assigned_value(machine, assignment, state)
        if isinstance(value, Unknown):
            may_succeed, may_fail = (
                True,
                may_fail or any(mark in assignment.quote.text for mark in ("$(", "`")),
            )
            machine.uncertainty = value
        elif machine.captured:
            may_succeed, may_fail = (end is not None for end in machine.captured)
        state = assigning.store(machine, assignment, value, state)
    return state if may_succeed else None, state if may_fail else None


def _call(machine: Machine, name: str, arguments: list[Value], state: State) -> Outcome:
    definition = state[f"{name}()"]
    if isinstance(definition, Unknown):
        raise definition.error(machine.budget.document)
    returns = Landing()
    depth = machine.context.call_depth + 1
    with machine.within(returns=returns, breaks=None, continues=None, call_depth=depth):
        inside = machine.put(
            state, ARGUMENTS, _joined(machine, arguments, ARGUMENT_END, ARGUMENT_END * bool(arguments))
        )
        outcome = machine.run(machine.functions[definition.text or ""], inside)
        succeeded, failed = (
            end and machine.put(assigning.leave_function(machine, end), ARGUMENTS, state[ARGUMENTS])
            for end in machine.merge(outcome, (returns.succeeded, returns.failed))
        )
    return succeeded, failed


def _builtin(machine: Machine, name: str, arguments: list[Value], state: State) -> Outcome | None:
    """None where the command cannot change the shell."""
    option = arguments[0].text or "" if arguments and isinstance(arguments[0], Known) else None
    match name:
        case ":" | "true":
            return state, None
        case "false":
            return None, state
        case "echo":
            return _echo(machine, option, arguments, state), None
        case "[" | "test":
            return _test(machine, name, arguments, state)
        case "exit" | "return" | "break" | "continue":
            return _jump(machine, name, arguments, state)
        case "shift":
            return _shift(machine, arguments, state)
        case "set":
            return _set(machine, assigning.known_texts(machine, name, arguments), state)
        case "unset":
            return assigning.unset(machine, arguments, state)
        case "printf" if option is None or option.startswith("-v"):
            return assigning.overwrite(machine, name, arguments[:2], state)
        case "printf" if "%n" in (option or ""):
            return assigning.overwrite(machine, name, arguments, state)
        case "trap":
            if not all(map(_HARMLESS_SIGNALS.fullmatch, assigning.known_texts(machine, name, arguments[1:]))):
                raise machine.not_understood("this `trap`")
            return state, None
        case "command" if option in ("-v", "-V"):
            return None
    if name in _OVERWRITING:
        return assigning.overwrite(machine, name, arguments, state)
    if name in _REFUSED or name in DECLARATIONS:
        raise machine.not_understood(f"`{name}`")
    return None


def _echo(machine: Machine, option: str | None, arguments: list[Value], state: State) -> State:
    if not machine.context.captured:
        return state
    line = _joined(machine, arguments[option == "-n" :], " ", "" if option == "-n" else "\n")
    if isinstance(line, Known) and re.match(r"-[neE]+(\s|$)", line.text or ""):
        line = machine.unknown("the options of `echo`")
    return _print(machine, line, state)


def _print(machine: Machine, value: Value, state: State) -> State:
    return machine.put(state, OUTPUT, _joined(machine, [state[OUTPUT], value], "", ""))


def _joined(machine: Machine, values: list[Value], separator: str, end: str) -> Value:
    texts, quotes = [], UNSET.quotes
    for value in values:
        if isinstance(value, Unknown):
            return value
        texts.append(value.text or "")
        quotes = machine.paths.combine(quotes, value.quotes)
    machine.budget.allow_text(sum(map(len, texts)) + len(texts))
    return Known(separator.join(texts) + end, quotes)


def _test(machine: Machine, name: str, arguments: list[Value], state: State) -> Outcome:
    if unknown := next((argument for argument in arguments if isinstance(argument, Unknown)), None):
        machine.uncertainty = unknown
        return state, state
    texts = assigning.known_texts(machine, name, arguments)
    if name == "[" and (not texts or texts.pop() != "]"):
        raise machine.not_understood("`[` without `]`")
    return machine.decide(state, lambda expander: comparisons.test_command(expander, texts))


def _jump(machine: Machine, name: str, arguments: list[Value], state: State) -> Outcome:
    context = machine.context
    landings = {"exit": context.exit, "return": context.returns, "break": context.breaks}
    landing = landings.get(name, context.continues)
    if landing is None or (arguments and name in ("break", "continue")):
        raise machine.not_understood(f"this `{name}`")
    if name in ("break", "continue"):
        return machine.land(landing, (state, None))
    status = integer(arguments[0].text or "") if arguments and isinstance(arguments[0], Known) else None
    if status is None:
        machine.uncertainty = machine.unknown(f"the status of `{name}`")
        return machine.land(landing, (state, state))
    return machine.land(landing, (None, state) if status % 256 else (state, None))


def _shift(machine: Machine, arguments: list[Value], state: State) -> Outcome:
    count = integer(" ".join(assigning.known_texts(machine, "shift", arguments)) or "1")
    packed = state[ARGUMENTS]
    if count is None or count < 0:
        raise machine.not_understood("this `shift`")
    if isinstance(packed, Unknown):
        return state, state
    parts = (packed.text or "").split(ARGUMENT_END, count)
    return (
        (machine.put(state, ARGUMENTS, Known(parts[-1], packed.quotes)), None)
        if parts[count:]
        else (None, state)
    )


def _set(machine: Machine, options: list[str], state: State) -> Outcome:
    sign = ""
    for previous, option in zip(["", *options], options, strict=False):
        flags = option.startswith(("-", "+"))
        if not _HARMLESS_OPTIONS.fullmatch(option) or flags == previous.endswith("o"):
            raise machine.not_understood(f"`set {option[:40]}`")
        sign = option[0] if flags else sign
        if option == "errexit" or (flags and "e" in option):
            state = machine.put(state, ERREXIT, ON if sign == "-" else UNSET)
    return state, None


def _has_slash(word: Word) -> bool:
    """A name with a slash is a file, never a builtin or a function."""
    return any(isinstance(part, Text) and "/" in part.text for part in word)


def _base_name(word: Word) -> Word:
    """Drop the folder, which is usually unknown."""
    return word[
        max((index for index in range(len(word)) if _has_slash(word[index : index + 1])), default=0) :
    ]
