"""Control flow: follows every path that bash could take through a statement."""

import re

from whichtorch.parsers.shell import assigning, builtins, comparisons, programs
from whichtorch.parsers.shell import syntax as sh
from whichtorch.parsers.shell.expansion import Expander
from whichtorch.parsers.shell.machine import (
    ERREXIT,
    NOWHERE,
    ON,
    OUTPUT,
    Landing,
    Machine,
    Outcome,
    on_each_path,
)
from whichtorch.parsers.variables import UNSET, Known, State, Undecided, Unknown, Value


def step(machine: Machine, statement: sh.Statement, state: State) -> Outcome:
    match statement:
        case sh.Command():
            return _errexit(machine, programs.run_command(machine, statement, state))
        case sh.Block(_, statements):
            outcome: Outcome = (state, None)
            with machine.budget.nested():
                for inner in statements:
                    outcome = machine.run(inner, machine.paths.join(*outcome))
            return outcome
        case sh.Comparison(_, operator, operands):
            return machine.decide(state, lambda expander: comparisons.compare(expander, operator, operands))
        case sh.Test(_, body):
            return _errexit(machine, _tested(machine, body, state))
        case sh.Not(_, body):
            succeeded, failed = _tested(machine, body, state)
            return failed, succeeded
        case sh.Chain():
            return _chain(machine, statement, state)
        case sh.If():
            return _if(machine, statement, state)
        case sh.Case():
            return _case(machine, statement, state)
        case sh.For():
            return _for(machine, statement, state)
        case sh.While():
            return _repeat(machine, statement.condition, statement.body, state)
        case sh.Subshell(_, body):
            inside = machine.subshell(body, state)
            return _errexit(
                machine, on_each_path(inside, lambda end: machine.put(state, OUTPUT, end[OUTPUT]))
            )
        case sh.Concurrent(_, members):
            return _concurrent(machine, members, state)
        case sh.Redirected(_, body, output):
            after = state[OUTPUT] if output == "discarded" else machine.unknown("a redirection")
            with machine.budget.nested():
                return _redirected(machine, body, after, state)
        case sh.Function(_, name, body):
            key = str(id(statement))
            machine.functions[key] = body
            return machine.put(state, f"{name}()", Known(key)), None
        case sh.SideEffect():
            return assigning.side_effect(machine, statement, state), None
        case sh.Unsupported(_, source):
            raise machine.not_understood(repr(source.partition("\n")[0][:60]))


def _errexit(machine: Machine, outcome: Outcome) -> Outcome:
    """Apply `set -e`."""
    succeeded, failed = outcome
    if failed is None or machine.context.tested or failed[ERREXIT] == UNSET:
        return outcome
    machine.land(machine.context.exit, (None, failed))
    return (succeeded, None) if failed[ERREXIT] == ON else outcome


def _tested(machine: Machine, condition: sh.Statement, state: State | None) -> Outcome:
    with machine.within(tested=True):
        return machine.run(condition, state)


def _doubt(machine: Machine, outcome: Outcome, earlier: Unknown | None = None) -> Unknown | None:
    """The first condition of a statement that could go either way."""
    return earlier or (None if None in outcome else machine.uncertainty)


def _meet(machine: Machine, first: Outcome, second: Outcome, doubt: Unknown | None) -> Outcome:
    machine.paths.doubt = doubt or machine.paths.doubt
    return machine.merge(first, second)


def _chain(machine: Machine, chain: sh.Chain, state: State) -> Outcome:
    outcome, doubt = _tested(machine, chain.first, state), None
    for number, (operator, term) in enumerate(chain.rest, 1):
        doubt = _doubt(machine, outcome, doubt)
        succeeded, failed = outcome
        entered, skipped = (succeeded, (None, failed)) if operator == "&&" else (failed, (succeeded, None))
        taken = machine.run(term, entered) if number == len(chain.rest) else _tested(machine, term, entered)
        outcome = _meet(machine, taken, skipped, doubt)
    return outcome


def _if(machine: Machine, statement: sh.If, state: State | None) -> Outcome:
    outcome, doubt = NOWHERE, None
    for condition, body in statement.branches:
        succeeded, state = _tested(machine, condition, state)
        doubt = _doubt(machine, (succeeded, state), doubt)
        outcome = _meet(machine, outcome, machine.run(body, succeeded), doubt)
    return _meet(machine, outcome, machine.run(statement.otherwise, state), doubt)


def _case(machine: Machine, statement: sh.Case, start: State) -> Outcome:
    subject = machine.value(statement.subject, start)
    outcome, falling, doubt = NOWHERE, NOWHERE, None
    searching: Outcome = (start, None)
    for arm in statement.arms:
        matched, missed = _match(machine, subject, arm, machine.paths.join(*searching))
        doubt = _doubt(machine, (matched, missed), doubt)
        searching = NOWHERE if missed is None else searching
        with machine.within(in_case=True):
            taken = machine.run(arm.body, machine.paths.join(matched, machine.paths.join(*falling)))
        falling = taken if arm.terminator == ";&" else NOWHERE
        if arm.terminator == ";;&":
            searching = _meet(machine, searching, taken, doubt)
        elif arm.terminator == ";;":
            outcome = _meet(machine, outcome, taken, doubt)
    return _meet(machine, _meet(machine, outcome, falling, doubt), searching, doubt)


def _match(machine: Machine, subject: Value, arm: sh.Arm, state: State | None) -> Outcome:
    if state is None or (sh.Text("*", quoted=False),) in arm.patterns:
        return state, None

    def truth(expander: Expander) -> bool:
        if isinstance(subject, Unknown):
            raise Undecided(subject)
        return any(comparisons.matches(expander, subject.text or "", word) for word in arm.patterns)

    return machine.decide(state, truth)


def _for(machine: Machine, loop: sh.For, start: State) -> Outcome:
    values = machine.fields(loop.words, start)
    if unknown := next((value for value in values if isinstance(value, Unknown)), None):
        # Each round may be the last, and gives the variable some value.
        more = sh.Comparison(unknown.line, "-n", ((sh.Opaque(f"for {loop.name} in ..."),),))
        body = sh.Block(loop.line, (sh.SideEffect(loop.line, (loop.name,)), loop.body))
        return _repeat(machine, more, body, start)
    breaks = Landing()
    outcome: Outcome = (start, None)
    for value in values:
        if (state := machine.paths.join(*outcome)) is not None:
            outcome = _round(machine, loop.body, machine.put(state, loop.name, value), breaks)
    return machine.merge(outcome, breaks.outcome)


def _repeat(machine: Machine, condition: sh.Statement, body: sh.Statement, start: State) -> Outcome:
    out, doubt = Landing(), None
    outcome: Outcome = (start, None)
    while (state := machine.paths.join(*outcome)) is not None:
        with machine.within(breaks=None, continues=None):
            entered, left = _tested(machine, condition, state)
        doubt = _doubt(machine, (entered, left), doubt)
        # A loop's status is that of its last round.
        out.outcome = _meet(machine, out.outcome, (outcome[0] and left, outcome[1] and left), doubt)
        after = _round(machine, body, entered, out)
        if NOWHERE not in (out.outcome, after):
            # The number of rounds is unknown, so go on until another one would change nothing.
            after = _meet(machine, outcome, after, doubt)
            if after == outcome:
                break
        outcome = after
    return out.outcome


def _round(machine: Machine, body: sh.Statement, state: State | None, breaks: Landing) -> Outcome:
    continues = Landing()
    with machine.within(breaks=breaks, continues=continues):
        return machine.merge(machine.run(body, state), continues.outcome)


def _redirected(machine: Machine, body: sh.Statement, output: Value, state: State) -> Outcome:
    """However the body is left, what has been printed afterwards is `output`."""
    if not machine.context.captured:
        return machine.run(body, state)
    outer = {name: value for name, value in vars(machine.context).items() if isinstance(value, Landing)}
    inner = {name: Landing() for name in outer}
    with machine.within(**inner):
        outcome = machine.run(body, state)

    def restore(end: State) -> State:
        return machine.put(end, OUTPUT, output)

    for name, landing in inner.items():
        machine.land(outer[name], on_each_path(landing.outcome, restore))
    return on_each_path(outcome, restore)


def _concurrent(machine: Machine, members: tuple[sh.Statement, ...], state: State) -> Outcome:
    deleted = _deleted_characters(members[-1]) if len(members) == 2 and "tr()" not in state else None
    if deleted and machine.context.captured:
        output = machine.capture(members[0], state)
        if isinstance(output, Known) and state[ERREXIT] == UNSET:
            text = (output.text or "").translate(dict.fromkeys(map(ord, deleted)))
            printed = builtins.print_out(machine, Known(text, output.quotes), state)
            # Under `pipefail`, a failure on the left is the pipeline's too.
            return printed, printed if (machine.last_substitution or NOWHERE)[1] else None
    for member in members:
        machine.subshell(member, state)
    return machine.unknown_result(state, "a pipeline")


def _deleted_characters(statement: sh.Statement) -> str | None:
    """`tr -d .` is the one filter that is followed: upstream drops the version's dot with it."""
    if isinstance(statement, sh.Command):
        words = "\0".join(sh.literal(word) or "" for word in statement.words)
        if match := re.fullmatch("tr\0-d\0([.;,+ a-zA-Z0-9]+)", words):
            return match[1]
    return None
