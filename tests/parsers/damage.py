"""Damage to a good document, for the property that a parser either reads it or refuses it by name."""

from hypothesis import strategies as st

_FRAGMENTS = [
    "",
    " ",
    "\n",
    "|",
    "<",
    ">",
    "(",
    ")",
    '"',
    "{",
    "]",
    ".",
    "0",
    "٣",
    "²",
    "-",
    "=",
    "\\",
    "%",
    "&#0;",
    "<![",
    "//[",
]


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.sampled_from([0, 1, 2, 5, 40, 400]))
        text = text[:start] + draw(st.sampled_from(_FRAGMENTS) | st.just(text[start:end] * 2)) + text[end:]
    return text
