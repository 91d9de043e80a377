"""Assignments, and the builtins that declare, unset or read variables."""

import re

from whichtorch.parsers.build_script import LIST
from whichtorch.parsers.shell.machine import ON, Machine, Outcome
from whichtorch.parsers.shell.syntax import Assignment, Parameter, SideEffect, Word
from whichtorch.parsers.variables import UNSET, Known, State, Unknown, Value

# Whether the list is exported, and its last assignments before and inside a `case`.
EXPORTED = "<exported>"
BASE = "<base>"
BUILD = "<build>"

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def assigned_value(machine: Machine, assignment: Assignment, state: State) -> Value:
    word = assignment.value
    if assignment.appends:
        word = (Parameter(assignment.name, quoted=True), *word)
    value = machine.value(word, state)
    if isinstance(value, Unknown) or (_is_copy(word) and value.quotes):
        return value
    return Known(value.text, machine.paths.combine(value.quotes, frozenset({assignment.quote})))


def store(machine: Machine, assignment: Assignment, value: Value, state: State) -> State:
    changes = {assignment.name: value}
    if assignment.name == LIST:
        written = frozenset({assignment.quote})
        if machine.context.in_case:
            plain = not any(mark in assignment.quote.text for mark in ("$", "`", "+="))
            changes[BUILD] = Known("" if plain else assignment.quote.text, written)
        elif state[BUILD] == UNSET:
            changes[BASE] = Known(assignment.quote.text, written)
    return _change(machine, state, changes)


def declare(machine: Machine, command: str, words: tuple[Word | Assignment, ...], state: State) -> Outcome:
    """`export`, `local`, `declare`, `typeset` and `readonly`."""
    flags = {"export": "x", "readonly": "r"}.get(command, "")
    # Every argument is expanded before any is assigned.
    declared: list[tuple[str, Assignment | None, Value]] = []
    for word in words:
        if isinstance(word, Assignment):
            declared.append((word.name, word, assigned_value(machine, word, state)))
            continue
        for text in known_texts(machine, command, machine.fields((word,), state)):
            name, equals, _ = text.partition("=")
            if re.fullmatch("-[xrgaA]+", text) and not declared:
                flags += text
            elif _NAME.fullmatch(name):
                declared.append(
                    (name, None, machine.unknown(f"`{command}` of a string") if equals else UNSET)
                )
            else:
                raise machine.not_understood(f"`{command} {text[:40]}`")
    depth = machine.context.call_depth
    local = depth > 0 and command not in ("export", "readonly")
    if not declared or (command == "local" and not local) or (local and "g" in flags):
        raise machine.not_understood(f"this `{command}`")
    if len({name for name, _, _ in declared}) < len(declared):
        raise machine.not_understood(f"`{command}` of one name twice")
    for name, assignment, value in declared:
        if local:
            if assignment and assignment.appends:
                value = machine.unknown(f"`{command} {name}+=`")
            state = _make_local(machine, name, state)
        if "a" in flags.lower():
            value = machine.unknown(f"the array {name}")
        if assignment:
            state = store(machine, assignment, value, state)
        elif value != UNSET:
            state = _change(machine, state, {name: value})
        if "x" in flags and name == LIST:
            state = machine.put(state, EXPORTED, ON)
        if "r" in flags:
            state = machine.put(state, f"readonly {name}", ON)
    return state, None


def leave_function(machine: Machine, state: State) -> State:
    """Bring back the variables that the function's locals hid."""
    prefix = _hidden(machine, "")
    machine.budget.spend(len(state) / 20)
    kept = {name: value for name, value in state.items() if not name.startswith(prefix)}
    return kept | {
        name.removeprefix(prefix): value for name, value in state.items() if name.startswith(prefix)
    }


def unset(machine: Machine, arguments: list[Value], state: State) -> Outcome:
    for name in known_texts(machine, "unset", arguments):
        if name == "-v":
            continue
        # Unsetting a local uncovers an outer variable, and a bare name can mean a function.
        if not _NAME.fullmatch(name) or f"{name}()" in state or machine.context.call_depth:
            raise machine.not_understood(f"`unset {name[:40]}`")
        gone = machine.unknown("`unset`") if name == LIST and state[LIST] != UNSET else UNSET
        state = _change(machine, state, {name: gone, **({EXPORTED: UNSET} if name == LIST else {})})
    return state, None


def overwrite(machine: Machine, command: str, arguments: list[Value], state: State) -> Outcome:
    """`read` and its kin: any name among the arguments gets a value that is not known."""
    names = ["MAPFILE"]
    for text in known_texts(machine, command, arguments):
        # A name can follow its option directly, as in `-vNAME`.
        tails = [text[start:] for start in range(2, 10)] if text.startswith("-") else []
        names += [name for candidate in (text, *tails) for name in _NAME.findall(candidate)]
    state = machine.paths.put(state, dict.fromkeys(names, machine.unknown(f"`{command}`")))
    return machine.unknown_result(state, f"`{command}`")


def side_effect(machine: Machine, effect: SideEffect, state: State) -> State:
    texts = {
        name: value.text
        for name in (*effect.defaults, *effect.read)
        if isinstance(value := state.get(name), Known)
    }
    # In arithmetic, a variable's text is itself an expression.
    if any(re.search(r"=|\+\+|--", texts.get(name) or "") for name in effect.read):
        raise machine.not_understood("arithmetic on a value that is not a number")
    names = [*effect.names, *(name for name in effect.defaults if not texts.get(name))]
    return machine.paths.put(
        state, dict.fromkeys(names, machine.unknown("an assignment that is not worked out"))
    )


def known_texts(machine: Machine, command: str, arguments: list[Value]) -> list[str]:
    texts = [argument.text or "" for argument in arguments if isinstance(argument, Known)]
    if len(texts) < len(arguments):
        raise machine.not_understood(f"`{command}` with an unknown argument")
    return texts


def _make_local(machine: Machine, name: str, state: State) -> State:
    hidden = _hidden(machine, name)
    if hidden in state:
        # Declared again, which keeps the value. After a fork, that may be so on one path only.
        return state if isinstance(state[hidden], Known) else machine.put(state, name, state[hidden])
    changes = {hidden: machine.paths.get(state, name), name: UNSET}
    if name == LIST:
        changes[_hidden(machine, EXPORTED)] = state[EXPORTED]
    return _change(machine, state, changes)


def _hidden(machine: Machine, name: str) -> str:
    return f"outside call {machine.context.call_depth}: {name}"


def _change(machine: Machine, state: State, changes: State) -> State:
    for name in changes:
        if f"readonly {name}" in state:
            raise machine.not_understood(f"a change to the read-only {name}")
    return machine.paths.put(state, changes)


def _is_copy(word: Word) -> bool:
    """`a=$b` decides nothing, so it is not worth quoting."""
    return len(word) == 1 and isinstance(word[0], Parameter) and not word[0].operator
