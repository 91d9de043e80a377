"""A Python module's constants, trusted only where nothing in the module can change them."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from whichtorch import limits
from whichtorch.parsers.build_script import Budget, check_intact
from whichtorch.parsers.document import Document, Quote

PURE_FUNCTIONS = frozenset(
    {"all", "any", "bool", "frozenset", "isinstance", "len", "list", "max", "min", "print", "repr", "set"}
    | {"sorted", "str", "tuple", "join", "format", "dumps", "quote", "exit", "SystemExit", "ValueError"}
)
# These give the container's own members, which may be changed in turn.
_SHARING = frozenset({"get", "items", "values", "copy", "list", "tuple", "sorted", "max", "min"})
_READING = _SHARING | {"keys", "split", "strip", "replace", "startswith", "endswith", "union", "difference"}
_DYNAMIC = frozenset({"eval", "exec", "globals", "locals", "vars", "setattr", "__import__", "__dict__"})


class Module:
    """A parsed file. It is never compiled to code, let alone run."""

    def __init__(self, document: Document) -> None:
        check_intact(document, "a Python file")
        self.document = document
        self.tree = _parse(document)
        self.nodes = list(_walk(document, self.tree))
        self._lines = document.text.split("\n")
        self._bindings: dict[str, list[ast.AST]] = defaultdict(list)
        for node in self.nodes:
            name = _bound_name(node)
            if name == "*" or (isinstance(node, ast.Name | ast.Attribute) and last_name(node) in _DYNAMIC):
                raise self.error("code that can change any name is not understood", node)
            if name:
                self._bindings[name].append(node)
        self.functions = {node.name: node for node in self.tree.body if isinstance(node, ast.FunctionDef)}

    def error(self, reason: str, node: ast.AST) -> Exception:
        return self.document.error(reason, getattr(node, "lineno", None))

    def binds(self, name: str) -> bool:
        return name in self._bindings

    def bound_once(self, name: str) -> bool:
        return len(self._bindings.get(name, ())) == 1

    def constant(self, name: str) -> ast.expr | None:
        """The expression that a name is given, once and at the top level. None if it is never bound."""
        bindings = self._bindings.get(name)
        if not bindings:
            return None
        if len(bindings) > 1:
            last = max(bindings, key=lambda node: getattr(node, "lineno", 0))
            raise self.error(f"{name} is given a value more than once", last)
        for statement in self.tree.body:
            if isinstance(statement, ast.Assign) and statement.targets == bindings:
                return statement.value
            if isinstance(statement, ast.AnnAssign) and [statement.target] == bindings and statement.value:
                return statement.value
        raise self.error(f"{name} is not a plain constant of the module", bindings[0])

    def quote(self, first: ast.expr | ast.stmt, last: ast.expr | ast.stmt) -> Quote:
        """From the start of one node to the end of another. Columns count UTF-8 bytes."""
        lines = [
            line.encode(errors="surrogatepass") for line in self._lines[first.lineno - 1 : last.end_lineno]
        ]
        lines[-1] = lines[-1][: last.end_col_offset]
        lines[0] = lines[0][first.col_offset :]
        return Quote(b"\n".join(lines).decode(errors="surrogatepass"), first.lineno)

    def line(self, node: ast.expr | ast.stmt) -> Quote:
        return Quote(self._lines[node.lineno - 1].strip(), node.lineno)

    def check_unchanged(self, names: set[str]) -> None:
        """Refuse a change to these containers, by their own names or by any other that leads to them."""
        shared = set(names)
        budget = Budget(self.document)
        while True:
            budget.spend(len(self.nodes) / 10)
            found = {name for node in self.nodes for name in self._new_names(node, shared)}
            if found <= shared:
                break
            shared |= found
        for node in self.nodes:
            if self._changes(node, shared):
                raise self.error(f"{' or '.join(sorted(names))} may be changed here", node)

    def _new_names(self, node: ast.AST, shared: set[str]) -> list[str]:
        target: ast.AST
        match node:
            case (
                ast.AnnAssign(target=target, value=ast.expr() as value)
                | ast.NamedExpr(target=target, value=value)
                | ast.For(target=target, iter=value)
                | ast.comprehension(target=target, iter=value)
            ) if _shares(value, shared):
                return [name.id for name in ast.walk(target) if isinstance(name, ast.Name)]
            case ast.Assign(targets, value) if _shares(value, shared):
                direct = [target for target in targets if not isinstance(target, ast.Subscript)]
                return [
                    name.id for target in direct for name in ast.walk(target) if isinstance(name, ast.Name)
                ]
            case ast.FunctionDef(name=name, args=parameters):
                returned = [inner.value for inner in ast.walk(node) if isinstance(inner, ast.Return)]
                gives = any(value and _shares(value, shared) for value in returned)
                takes = any(
                    value and _shares(value, shared) for value in parameters.defaults + parameters.kw_defaults
                )
                return [name] * gives + _parameters(node) * takes
            case ast.Call(ast.Name(name)) if name in self.functions and _passes(node, shared):
                return _parameters(self.functions[name])
        return []

    def _changes(self, node: ast.AST, shared: set[str]) -> bool:
        match node:
            case ast.Subscript(value, ctx=ast.Store() | ast.Del()) | ast.AugAssign(value):
                return _shares(value, shared)
            case ast.Attribute(value, attribute, context):
                rebinds = attribute in shared and not isinstance(context, ast.Load)
                return rebinds or (_shares(value, shared) and attribute not in _READING)
            case ast.Call(function) if _passes(node, shared):
                return last_name(function) not in PURE_FUNCTIONS | _READING | self.functions.keys()
        return False


def last_name(node: ast.expr) -> str:
    """`join` for `";".join`, and `sorted` for `sorted`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _shares(node: ast.expr, shared: set[str]) -> bool:
    """Whether an expression can give one of the shared objects itself, or a part of one."""
    match node:
        case ast.Name(name):
            return name in shared
        case ast.Subscript(value) | ast.Starred(value) | ast.NamedExpr(value=value):
            return _shares(value, shared)
        case ast.IfExp(_, first, second):
            return _shares(first, shared) or _shares(second, shared)
        case ast.BoolOp(_, values) | ast.Tuple(values) | ast.List(values):
            return any(_shares(value, shared) for value in values)
        case ast.ListComp(value) | ast.GeneratorExp(value):
            return _shares(value, shared)
        case ast.Call(ast.Attribute(value, method)):
            return method in _SHARING and _shares(value, shared)
        case ast.Call(ast.Name(name)):
            return name in shared or (name in _SHARING and _passes(node, shared))
    return False


def _passes(call: ast.Call, shared: set[str]) -> bool:
    return any(
        _shares(value, shared) for value in (*call.args, *(keyword.value for keyword in call.keywords))
    )


def _parameters(function: ast.FunctionDef) -> list[str]:
    return [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]


def _bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
            return name
        case ast.alias(name, alias):
            return alias or name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
    return None


def _parse(document: Document) -> ast.Module:
    try:
        return ast.parse(document.text)
    except SyntaxError as error:
        if "too many" in error.msg:
            raise Budget(document).too_deep() from None
        reason = f"not valid Python ({error.msg}); the file may be damaged or cut short"
        raise document.error(reason, error.lineno) from None
    except (RecursionError, MemoryError):
        raise Budget(document).too_deep() from None
    except ValueError:
        raise document.error("not valid Python") from None


def _walk(document: Document, tree: ast.AST) -> Iterator[ast.AST]:
    budget = Budget(document)
    pending = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        budget.line = getattr(node, "lineno", budget.line)
        budget.spend()
        if depth > limits.SCRIPT_NESTING:
            raise budget.too_deep()
        yield node
        children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr_context)]
        pending += [(child, depth + 1) for child in reversed(children)]
