"""Control flow: follows every path that bash could take through a script."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from whichtorch.errors import ParseError
from whichtorch.parsers.build_script import Budget
from whichtorch.parsers.shell import comparisons
from whichtorch.parsers.shell import syntax as sh
from whichtorch.parsers.shell.expansion import Expander
from whichtorch.parsers.variables import UNSET, Known, Paths, State, Undecided, Unknown, Value

# What the shell remembers besides variables. No variable can have these names.
OUTPUT = "<output>"
ERREXIT = "<errexit>"
ON = Known("on")

# The states in which a statement can succeed, and in which it can fail.
Outcome = tuple[State | None, State | None]
NOWHERE: Outcome = (None, None)


class NotUnderstood(ParseError):
    """A statement that could do anything to the shell that runs it."""


@dataclass
class Landing:
    """Gathers the paths that jump to one place: out of a loop, a function or the shell."""

    succeeded: State | None = None
    failed: State | None = None


@dataclass
class Context:
    """Where jumps land, and what surrounds the statement at hand."""

    exit: Landing = field(default_factory=Landing)
    returns: Landing | None = None
    breaks: Landing | None = None
    continues: Landing | None = None
    call_depth: int = 0
    tested: bool = False
    in_case: bool = False
    captured: bool = False


class Machine:
    def __init__(self, budget: Budget, command: Callable[["Machine", sh.Command, State], Outcome]) -> None:
        self.budget = budget
        self.paths = Paths(budget)
        self.context = Context()
        self.functions: dict[str, sh.Statement] = {}
        # Why the last outcome could go either way, and the outcome of the last `$( )`.
        self.uncertainty = self.paths.doubt
        self.captured: Outcome | None = None
        self._command = command

    def run(self, statement: sh.Statement, state: State | None) -> Outcome:
        if state is None:
            return NOWHERE
        self.budget.line = statement.line
        self.budget.spend()
        match statement:
            case sh.Command():
                return self._checked(self._command(self, statement, state))
            case sh.Block(_, statements):
                outcome: Outcome = (state, None)
                with self.budget.nested():
                    for inner in statements:
                        outcome = self.run(inner, self.paths.join(*outcome))
                return outcome
            case sh.Comparison(_, operator, operands):
                return self.decide(state, lambda expander: comparisons.compare(expander, operator, operands))
            case sh.Test(_, body):
                return self._checked(self._tested(body, state))
            case sh.Not(_, body):
                succeeded, failed = self._tested(body, state)
                return failed, succeeded
            case sh.Chain():
                return self._chain(statement, state)
            case sh.If():
                return self._if(statement, state)
            case sh.Case():
                return self._case(statement, state)
            case sh.For() | sh.While():
                return self._loop(statement, state)
            case sh.Subshell(_, body):
                inside = self._subshell(body, state)
                return self._checked(self._each(inside, lambda end: self.put(state, OUTPUT, end[OUTPUT])))
            case sh.Concurrent(_, members):
                for member in members:
                    self._subshell(member, state)
                return self.unknown_result(state, "a pipeline")
            case sh.Redirected(_, body, output):
                after = state[OUTPUT] if output == "discarded" else self.unknown("a redirection")
                with self.budget.nested():
                    return self._each(self.run(body, state), lambda end: self.put(end, OUTPUT, after))
            case sh.Function(_, name, body):
                key = str(id(statement))
                self.functions[key] = body
                return self.put(state, f"{name}()", Known(key)), None
            case sh.SideEffect(_, names, defaults):
                empty = [name for name in defaults if not _has_text(state.get(name))]
                hidden = self.unknown("an assignment inside an expansion")
                return self.paths.put(state, dict.fromkeys((*names, *empty), hidden)), None
            case sh.Unsupported(_, source):
                raise self.not_understood(repr(source.partition("\n")[0][:60]))

    def put(self, state: State, name: str, value: Value) -> State:
        return self.paths.put(state, {name: value})

    def expander(self, state: State) -> Expander:
        return Expander(self.budget, self.paths, state, self._capture)

    def unknown(self, cause: str) -> Unknown:
        return Unknown(cause, self.budget.line)

    def not_understood(self, what: str) -> NotUnderstood:
        reason = f"{what} is not understood, and could change the architecture list"
        return NotUnderstood(self.budget.document.url, reason, self.budget.line)

    def unknown_result(self, state: State, what: str) -> Outcome:
        """The outcome of something that changes no variable, but may print anything and may fail."""
        self.uncertainty = self.unknown(f"the result of {what}")
        if self.context.captured:
            state = self.put(state, OUTPUT, self.unknown(f"the output of {what}"))
        return state, state

    def decide(self, state: State, truth: Callable[[Expander], bool]) -> Outcome:
        try:
            return (state, None) if truth(self.expander(state)) else (None, state)
        except Undecided as undecided:
            self.uncertainty = undecided.unknown
            return state, state

    def land(self, landing: Landing, outcome: Outcome) -> Outcome:
        landing.succeeded, landing.failed = self.merge((landing.succeeded, landing.failed), outcome)
        return NOWHERE

    def merge(self, first: Outcome, second: Outcome) -> Outcome:
        return self.paths.join(first[0], second[0]), self.paths.join(first[1], second[1])

    @contextmanager
    def within(self, **changes: object) -> Iterator[None]:
        outer, line = self.context, self.budget.line
        self.context = Context(**{**vars(outer), **changes})
        try:
            yield
        finally:
            self.context, self.budget.line = outer, line

    def _each(self, outcome: Outcome, change: Callable[[State], State]) -> Outcome:
        succeeded, failed = outcome
        if succeeded is not None and succeeded is failed:
            return (both := change(succeeded)), both
        return succeeded and change(succeeded), failed and change(failed)

    def _checked(self, outcome: Outcome) -> Outcome:
        """Apply `set -e`."""
        succeeded, failed = outcome
        if failed is None or self.context.tested or failed[ERREXIT] == UNSET:
            return outcome
        self.land(self.context.exit, (None, failed))
        return (succeeded, None) if failed[ERREXIT] == ON else outcome

    def _tested(self, condition: sh.Statement, state: State | None) -> Outcome:
        with self.within(tested=True):
            return self.run(condition, state)

    def _doubt(self, outcome: Outcome, earlier: Unknown | None) -> Unknown | None:
        """The first condition of a statement that went both ways."""
        if earlier or None in outcome:
            return earlier
        self.paths.doubt = self.uncertainty
        return self.uncertainty

    def _blame(self, doubt: Unknown | None) -> None:
        self.paths.doubt = doubt or self.paths.doubt

    def _chain(self, chain: sh.Chain, state: State) -> Outcome:
        outcome = self._tested(chain.first, state)
        doubt = None
        for number, (operator, term) in enumerate(chain.rest, 1):
            doubt = self._doubt(outcome, doubt)
            succeeded, failed = outcome
            run = self.run if number == len(chain.rest) else self._tested
            taken = run(term, succeeded if operator == "&&" else failed)
            self._blame(doubt)
            outcome = self.merge(taken, (None, failed) if operator == "&&" else (succeeded, None))
        return outcome

    def _if(self, statement: sh.If, state: State | None) -> Outcome:
        outcome, doubt = NOWHERE, None
        for condition, body in statement.branches:
            succeeded, state = self._tested(condition, state)
            doubt = self._doubt((succeeded, state), doubt)
            taken = self.run(body, succeeded)
            self._blame(doubt)
            outcome = self.merge(outcome, taken)
        taken = self.run(statement.otherwise, state)
        self._blame(doubt)
        return self.merge(outcome, taken)

    def _case(self, statement: sh.Case, state: State) -> Outcome:
        subject = self.value(statement.subject, state)
        outcome, doubt = NOWHERE, None
        unmatched: Outcome = (state, None)
        falling = NOWHERE
        for arm in statement.arms:
            matched, unmatched = self._match(subject, arm, unmatched)
            doubt = self._doubt((matched, self.paths.join(*unmatched)), doubt)
            with self.within(in_case=True):
                taken = self.run(arm.body, self.paths.join(matched, self.paths.join(*falling)))
            self._blame(doubt)
            falling = taken if arm.terminator == ";&" else NOWHERE
            if arm.terminator == ";;&":
                unmatched = self.merge(unmatched, taken)
            elif arm.terminator == ";;":
                outcome = self.merge(outcome, taken)
        return self.merge(self.merge(outcome, falling), unmatched)

    def _match(self, subject: Value, arm: sh.Arm, arriving: Outcome) -> tuple[State | None, Outcome]:
        """The state in which an arm is entered, and the paths that go on to the next one."""
        state = self.paths.join(*arriving)
        if state is None or (sh.Text("*", quoted=False),) in arm.patterns:
            return state, NOWHERE

        def truth(expander: Expander) -> bool:
            if isinstance(subject, Unknown):
                raise Undecided(subject)
            return any(comparisons.matches(expander, subject.text or "", word) for word in arm.patterns)

        matched, missed = self.decide(state, truth)
        return matched, NOWHERE if missed is None else arriving

    def _loop(self, loop: sh.For | sh.While, start: State) -> Outcome:
        breaks, outcome = Landing(), (start, None)
        values = self.fields(loop.words, start) if isinstance(loop, sh.For) else []
        known = [value for value in values if isinstance(value, Known)]
        if isinstance(loop, sh.For) and len(known) == len(values):
            for value in known:
                if (state := self.paths.join(*outcome)) is not None:
                    outcome = self._iteration(loop, self.put(state, loop.name, value), breaks)
            return self.merge(outcome, (breaks.succeeded, breaks.failed))
        finished = NOWHERE
        while (state := self.paths.join(*outcome)) is not None:
            if isinstance(loop, sh.For):
                self.paths.doubt = next(value for value in values if isinstance(value, Unknown))
                entered, left = self.put(state, loop.name, self.paths.doubt), state
            else:
                with self.within(breaks=None, continues=None):
                    entered, left = self._tested(loop.condition, state)
                self._doubt((entered, left), None)
            finished = self.merge(finished, self._each(outcome if left else NOWHERE, lambda _, s=left: s))
            after = self._iteration(loop, entered, breaks)
            if finished != NOWHERE or breaks.succeeded is not None:
                # The number of rounds is unknown, so go on until another one would change nothing.
                if after == NOWHERE or (after := self.merge(outcome, after)) == outcome:
                    break
            outcome = after
        return self.merge(finished, (breaks.succeeded, breaks.failed))

    def _iteration(self, loop: sh.For | sh.While, state: State | None, breaks: Landing) -> Outcome:
        continues = Landing()
        with self.within(breaks=breaks, continues=continues):
            return self.merge(self.run(loop.body, state), (continues.succeeded, continues.failed))

    def _subshell(self, body: sh.Statement, state: State, **changes: object) -> Outcome:
        end = Landing()
        with self.within(
            exit=end, returns=self.context.returns and end, breaks=None, continues=None, **changes
        ):
            return self.merge(self.run(body, state), (end.succeeded, end.failed))

    def _capture(self, body: sh.Statement, state: State) -> Value:
        try:
            outcome = self._subshell(
                body, self.paths.put(state, {OUTPUT: Known(""), ERREXIT: UNSET}), captured=True
            )
        except NotUnderstood as error:
            # Whatever it does, it does to a shell that ends here.
            return Unknown("a command substitution that is not understood", error.line or body.line)
        self.captured = outcome
        end = self.paths.join(*outcome)
        return self.unknown("a command that never ends") if end is None else end[OUTPUT]

    def value(self, word: sh.Word, state: State) -> Value:
        expander = self.expander(state)
        try:
            return Known(expander.text(word), expander.quotes)
        except Undecided as undecided:
            return undecided.unknown

    def fields(self, words: tuple[sh.Word, ...], state: State) -> list[Value]:
        """An unknown among the results stands for any number of fields."""
        values: list[Value] = []
        for word in words:
            expander = self.expander(state)
            try:
                texts = expander.fields(word)
                self.budget.spend(len(texts) / 5)
                values += [Known(text, expander.quotes) for text in texts]
            except Undecided as undecided:
                values.append(undecided.unknown)
        return values


def _has_text(value: Value | None) -> bool:
    return isinstance(value, Known) and bool(value.text)
