"""How long to wait for a host, and when to stop asking it."""

import asyncio
import time
from dataclasses import dataclass

REQUESTS_PER_HOST = 4


@dataclass(frozen=True)
class Patience:
    """Times are in seconds."""

    retries: int = 3
    backoff: float = 0.25  # Doubles with each retry.
    silence: float = 10  # For a connection, or for the next byte.
    response: float = 15  # For a whole response, plus the time that its bytes earn at `slowest_rate`.
    slowest_rate: int = 16_000  # Bytes a second.
    longest_response: float = 300
    longest_refusal: float = 65  # How long a host may keep us waiting with Retry-After.


PATIENCE = Patience()

# A host is given up at this many strikes with no success between. Silence or 429 is about the whole
# host, and counts more than an error that may concern one file.
_STRIKES = 12
HOST_FAULT, FILE_FAULT = 3, 1


class Host:
    """One host's state during a run. Only the client's event loop touches it."""

    def __init__(self, patience: Patience) -> None:
        self.slots = asyncio.Semaphore(REQUESTS_PER_HOST)
        self.given_up: str | None = None
        self.ignores_range = False
        self._patience = patience
        self._strikes = 0
        self._resume_at = 0.0
        self._refusing_since: float | None = None

    def answered(self) -> None:
        self._strikes = 0
        self._refusing_since = None

    def failed(self, reason: str, strikes: int) -> None:
        self._strikes += strikes
        if self._strikes >= _STRIKES and self.given_up is None:
            self.given_up = reason

    def asked_to_wait(self, seconds: float) -> None:
        """Retry-After holds back every request to the host, not only the one that was refused."""
        now = time.monotonic()
        if self._refusing_since is None:
            self._refusing_since = now
        if now + seconds - self._refusing_since > self._patience.longest_refusal:
            self.given_up = f"it asks us to wait {seconds:.0f} s"
        else:
            self._resume_at = max(self._resume_at, now + seconds)

    async def ready(self) -> None:
        while (delay := self._resume_at - time.monotonic()) > 0 and not self.given_up:
            await asyncio.sleep(delay)
