"""The shape that readers rely on, checked on every load.

The JSON Schema says more, and every draft must meet it, but its validator is too slow to import here.
"""

from __future__ import annotations

from whichtorch import architectures
from whichtorch.dataset.model import FORMAT_VERSION, cuda_of
from whichtorch.errors import ParseError
from whichtorch.platforms import ARCHITECTURE_FIELDS
from whichtorch.versions import is_version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    # Gives the place of the first fault in a value, and what is wrong there.
    Check = Callable[[Any], str | None]


def _is_date(value: object) -> bool:
    if not (isinstance(value, str) and len(value) == 10 and value[4::3] == "--"):
        return False
    if not is_version(value.replace("-", "."), 3, 3):
        return False
    year, month, day = map(int, value.split("-"))
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    days = 28 + leap if month == 2 else 30 if month in (4, 6, 9, 11) else 31
    return 1900 < year < 9000 and 1 <= month <= 12 and 1 <= day <= days


def _is_date_or_month(value: object) -> bool:
    return _is_date(value) or _is_date(f"{value}-01")


def _is_version(value: object) -> bool:
    return isinstance(value, str) and is_version(value)


def _is_driver_floor(value: object) -> bool:
    return isinstance(value, str) and is_version(value.lstrip(">=R "))


def _is_id(value: object) -> bool:
    """Ids become folder names of the site."""
    return (
        isinstance(value, str) and len(value) < 100 and value.isascii() and value.replace("-", "").isalnum()
    )


# A shape is a type, a test, a list of one shape, or a mapping. In a mapping, a key that ends in "!" is
# required, a test as the only key stands for every key, and keys that are not named are let through.
_LOCATED = {"url!": str, "sha256!": str, "verified!": _is_date, "member": str}
_EVIDENCE = {str: [{**_LOCATED, "quote!": str, "line": int, "part": str}]}
_RECORD = {
    "id!": _is_id,
    "torch_version!": _is_version,
    "cuda_build!": str,
    "released": bool,
    **dict.fromkeys(("pairing", "channel", "python_versions", "cxx_standard", "wheel_index_url"), str),
    **dict.fromkeys(("arch_list_base", "arch_list_build", "url", "source", "source_quote"), str),
    **dict.fromkeys(ARCHITECTURE_FIELDS.values(), str),
    **dict.fromkeys(("cudnn_version", "nccl_version"), _is_version),
    **dict.fromkeys(("min_driver_family", "toolkit_driver_branch"), _is_driver_floor),
    **dict.fromkeys(("toolkit_driver_linux", "toolkit_driver_windows"), _is_driver_floor),
    **dict.fromkeys(("last_verified", "stale_after"), _is_date),
    **dict.fromkeys(("verified_fields", "derived_fields"), (str,)),
    "cudnn_archives": {str: {"url!": str, "sha256!": str, "size!": int}},
    "wheels": {_is_version: {str: {str: [str]}}},
    "conflicts": [{"field!": str, "value!": str, "url!": str}],
    "evidence": _EVIDENCE,
}
_DATASET = {
    "records!": [_RECORD],
    "last_verified!": _is_date,
    "stale_after!": _is_date,
    "refreshed": _is_date,
    **dict.fromkeys(("name", "description", "url", "licence", "origin"), str),
    "sources": [str],
    "documents": [_LOCATED],
    "next_release": {"version!": _is_version, "date!": _is_date_or_month},
    "cudnn_releases": [{"version!": _is_version, "platforms!": [str], "cuda_majors!": [str], "url!": str}],
    "pypi_cpu_wheels": {_is_version: {str: [str]}},
    "evidence": _EVIDENCE,
}


def check_shape(data: Any, name: str) -> None:
    """Raise ParseError, naming the place, unless `data` is a dataset that this version can read."""
    version = data.get("format_version", FORMAT_VERSION) if isinstance(data, dict) else FORMAT_VERSION
    if type(version) is not int or version < 1:
        raise ParseError(name, "`format_version` is not a positive integer")
    if version > FORMAT_VERSION:
        raise ParseError(name, f"format_version {version} is newer than {FORMAT_VERSION}: upgrade whichtorch")
    if not isinstance(data, dict) or "records" not in data:
        raise ParseError(name, "not a dataset: it has no `records`")
    if fault := _checker(_DATASET)(data) or _record_fault(data["records"]):
        raise ParseError(name, f"not a valid dataset: {fault.lstrip('.')}")


def _checker(shape: Any) -> Check:
    """Turn a shape into a function, once: a dataset has some 20,000 values, and `check` has milliseconds."""
    if isinstance(shape, list | tuple):
        return _list_checker(shape[0])
    if isinstance(shape, dict):
        key, inner = next(iter(shape.items()))
        return _fields_checker(shape) if isinstance(key, str) else _mapping_checker(key, inner)
    if isinstance(shape, type):
        return lambda value: None if isinstance(value, shape) else _cannot_be(value)
    # Tests are for text, and the same few dates and versions come again and again.
    passed: set[str] = set()

    def check(value: Any) -> str | None:
        if not (type(value) is str and value in passed):
            if not shape(value):
                return _cannot_be(value)
            passed.add(value)
        return None

    return check


def _cannot_be(value: Any) -> str:
    return f" cannot be {repr(value)[:60]}"


def _list_checker(inner: Any) -> Check:
    check_item = _checker(inner)

    def check(value: Any) -> str | None:
        if not isinstance(value, list):
            return " is not a list"
        for item in value:
            if type(item) is not inner and (fault := check_item(item)):
                return f"[{value.index(item)}]{fault}"
        return None

    return check


def _mapping_checker(key: Any, inner: Any) -> Check:
    check_key, check_item = _checker(key), _checker(inner)

    def check(value: Any) -> str | None:
        if not isinstance(value, dict):
            return " is not an object"
        for name, item in value.items():
            if fault := (type(name) is not key and check_key(name)) or check_item(item):
                return f".{name[:60]}{fault}"
        return None

    return check


def _fields_checker(shape: dict[str, Any]) -> Check:
    fields = [(key.rstrip("!"), key.endswith("!"), inner, _checker(inner)) for key, inner in shape.items()]

    def check(value: Any) -> str | None:
        if not isinstance(value, dict):
            return " is not an object"
        for name, required, inner, check_item in fields:
            if name in value:
                if type(value[name]) is not inner and (fault := check_item(value[name])):
                    return f".{name}{fault}"
            elif required:
                return f".{name} is missing"
        return None

    return check


def _record_fault(records: list[Any]) -> str | None:
    ids, lists = set(), set()
    for record in records:
        if record["id"] in ids:
            return f"{record['id']} appears twice"
        ids.add(record["id"])
        if not is_version(cuda_of(record), 2, 2):
            return f"{record['id']}: cuda_build cannot be {record['cuda_build'][:60]!r}"
        for field in ARCHITECTURE_FIELDS.values():
            if field in record and record[field] not in lists:
                lists.add(record[field])
                try:
                    architectures.parse(record[field])
                except ValueError as error:
                    return f"{record['id']}: {field}: {error}"
    return None
