from difflib import unified_diff

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whichtorch.compare.lines import find_edits, split_lines, unified

LINES = st.lists(st.sampled_from("aabbcdefghijkl"), max_size=40)


def applied(old, patch):
    new, position = [], 0
    for line in patch:
        if line.startswith("@@"):
            first, _, length = line.split()[1][1:].partition(",")
            start = int(first) - (length != "0")
            new += old[position:start]
            position = start
            continue
        if line[0] != "+":
            assert old[position] == line[1:]
            position += 1
        if line[0] != "-":
            new.append(line[1:])
    return new + old[position:]


@given(LINES, LINES, st.integers(0, 3))
def test_a_patch_turns_the_old_lines_into_the_new(old, new, context):
    assert applied(old, unified(old, new, find_edits(old, new), context)) == new


@pytest.mark.parametrize(("old", "new"), [("abcdefghijklmnop", "aXcdefghijklmopQ"), ("", "ab"), ("a", "")])
def test_hunks_are_spelt_as_usual(old, new):
    old, new = list(old), list(new)
    assert unified(old, new, find_edits(old, new)) == list(unified_diff(old, new, lineterm=""))[2:]


def test_scattered_edits_of_a_long_file_are_each_found():
    old = [f"line {number}" if number % 3 else "}" for number in range(30_000)]
    new = [f"{line};" if number % 100 == 0 else line for number, line in enumerate(old)]
    assert [(len(edit.old), len(edit.new)) for edit in find_edits(old, new)] == [(1, 1)] * 300


def test_only_line_feeds_end_a_line():
    assert split_lines("a\fb\n\nc\n") == ["a\fb", "", "c"]
