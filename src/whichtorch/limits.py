"""Sizes past which input is refused at once. Each refusal names its limit."""

MB = 1_000_000

DOCUMENT_BYTES = 50 * MB
ZIP_MEMBER_BYTES = 20 * MB
ZIP_DIRECTORY_BYTES = 50 * MB
PASTE_BYTES = 2 * MB
SCRIPT_NESTING = 100
SCRIPT_STEPS = 100_000


def too_large(what: str, limit: int) -> str:
    return f"larger than the limit of {limit // MB} MB for {what}"
