"""The parts of a C header: its source text, constants and functions."""
