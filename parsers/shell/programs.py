"""One simple command: assignments, a function, a builtin, or a program, which is never run."""

from whichtorch.parsers.build_script import LIST
from whichtorch.parsers.shell import assigning, builtins
from whichtorch.parsers.shell.commands import DECLARATIONS
from whichtorch.parsers.shell.expansion import ARGUMENT_END, ARGUMENTS
from whichtorch.parsers.shell.machine import ON, Landing, Machine, Outcome, on_each_path
from whichtorch.parsers.shell.syntax import Assignment, Command, Text, Word, literal
from whichtorch.parsers.variables import UNSET, Known, State, Unknown, Value

# Upstream's scripts source these to run the build, or to prepare Python for it. None sets the list.
BUILD_STEPS = frozenset({"build_common.sh", "build_libtorch.sh", "aarch64_ci_setup.sh"})

_NOT_THE_BUILD = frozenset(
    {"awk", "cat", "cd", "chmod", "cp", "cut", "grep", "ln", "ls", "mkdir", "mv", "popd", "printenv"}
    | {"printf", "pushd", "rm", "sed", "tee", "touch", "tr"}
)


def run_command(machine: Machine, command: Command, state: State) -> Outcome:
    if not command.words:
        return _assign(machine, command.assignments, state)
    written = literal(command.words[0])
    if written in DECLARATIONS and not command.assignments and f"{written}()" not in state:
        return assigning.declare(machine, written, command.words[1:], state)
    words = tuple(word for word in command.words if not isinstance(word, Assignment))
    if written == "time" and words[1:] and not command.assignments:
        words = words[1:]
    fields = machine.fields(words, state)
    if not fields or (isinstance(fields[0], Unknown) and not _has_slash(words[0])):
        raise machine.not_understood("a command whose name is unknown")
    first, *arguments = fields
    name = "a program" if isinstance(first, Unknown) else first.text or ""
    if "=" in name or (written == "time" and name.startswith(("!", "-", "{"))):
        raise machine.not_understood(repr(name[:40]))
    # Bash keeps some of these assignments after the command, and drops the others.
    prefixed = {assignment.name for assignment in command.assignments}
    if LIST in prefixed or (prefixed and (f"{name}()" in state or name in ("source", ".", "unset"))):
        raise machine.not_understood("an assignment in front of this command")
    if f"{name}()" in state:
        return _call(machine, name, arguments, state)
    if name in ("source", "."):
        return _source(machine, command, words[1:], state)
    if name == "printf" and words[1:] and _is_not_an_option(words[1]):
        return machine.unknown_result(state, "`printf`")
    outcome = builtins.run_builtin(machine, name, arguments, state)
    return outcome or _program(machine, name, words, arguments, state)


def _assign(machine: Machine, assignments: tuple[Assignment, ...], state: State) -> Outcome:
    # The status is that of the last `$( )`, if there is one.
    may_succeed, may_fail = True, False
    for assignment in assignments:
        machine.last_substitution = None
        value = assigning.assigned_value(machine, assignment, state)
        if isinstance(value, Unknown):
            if "$(" in assignment.quote.text or "`" in assignment.quote.text:
                may_succeed = may_fail = True
                machine.uncertainty = value
        elif machine.last_substitution:
            may_succeed, may_fail = (end is not None for end in machine.last_substitution)
        state = assigning.store(machine, assignment, value, state)
    return state if may_succeed else None, state if may_fail else None


def _call(machine: Machine, name: str, arguments: list[Value], state: State) -> Outcome:
    definition = state[f"{name}()"]
    if isinstance(definition, Unknown):
        raise machine.not_understood(f"{name}, which may or may not be defined,")
    packed = builtins.joined(machine, arguments, ARGUMENT_END, ARGUMENT_END if arguments else "")
    returns = Landing()
    depth = machine.context.call_depth + 1
    with machine.within(returns=returns, breaks=None, continues=None, call_depth=depth):
        outcome = machine.run(machine.functions[definition.text or ""], machine.put(state, ARGUMENTS, packed))
        return on_each_path(
            machine.merge(outcome, returns.outcome),
            lambda end: machine.put(assigning.leave_function(machine, end), ARGUMENTS, state[ARGUMENTS]),
        )


def _source(machine: Machine, command: Command, words: tuple[Word, ...], state: State) -> Outcome:
    file = machine.value(_base_name(words[0]) if words else (), state)
    expected = isinstance(file, Known) and (file.text or "").rpartition("/")[2] in BUILD_STEPS
    # Whatever a script sources as its very last step, with the list exported, is the build.
    if not expected and (command is not machine.last_statement or state[assigning.EXPORTED] != ON):
        raise machine.not_understood("`source` of another file")
    _hand_over(machine, state)
    others = [name for name in state if name.isidentifier() and name not in machine.inputs]
    state = machine.paths.put(state, dict.fromkeys(others, machine.unknown("a sourced file")))
    return machine.unknown_result(state, "a sourced file")


def _program(
    machine: Machine, name: str, words: tuple[Word, ...], arguments: list[Value], state: State
) -> Outcome:
    texts = [argument.text if isinstance(argument, Known) else None for argument in arguments]
    if name == "uname" and texts in (["-m"], ["--machine"]):
        return builtins.print_out(machine, Known(machine.host + "\n"), state), None
    if name not in _NOT_THE_BUILD:
        written = "".join(part.text for word in words for part in word if isinstance(part, Text))
        if any(LIST in (text or "") for text in (written, *texts)):
            raise machine.not_understood(f"giving {LIST} to {name[:40]!r}")
        _hand_over(machine, state)
    outcome = machine.unknown_result(state, repr(name[:40]))
    return machine.land(machine.context.exit, outcome) if name == "exec" and arguments else outcome


def _hand_over(machine: Machine, state: State) -> None:
    if state[assigning.EXPORTED] != UNSET and not machine.context.captured:
        machine.handed_over.append((state[LIST], machine.budget.line))


def _is_not_an_option(word: Word) -> bool:
    """True even where the rest of the word is unknown. `%n` makes `printf` assign."""
    start = word[0].text if word and isinstance(word[0], Text) else ""
    return start[:1] not in ("", "-", "{") and "%n" not in start


def _has_slash(word: Word) -> bool:
    """A name with a slash is a file, never a builtin or a function."""
    return any(isinstance(part, Text) and "/" in part.text for part in word)


def _base_name(word: Word) -> Word:
    """Drop the folder, which is usually unknown."""
    return word[
        max((index for index in range(len(word)) if _has_slash(word[index : index + 1])), default=0) :
    ]
