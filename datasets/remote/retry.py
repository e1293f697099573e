"""When a failed request is retried, and how a server that keeps failing gets less time."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

T = TypeVar("T")

BACKOFF_SECONDS = 0.25
"""The delay before the first retry. It doubles with each further one."""
MAX_TOTAL_DELAY_SECONDS = 120
FAILURE_THRESHOLD = 3


class RequestError(Exception):
    """A failed request. The message never holds a URL, whose query may have the API key."""

    max_attempts = 3
    retry_after = 0.0


class StallError(RequestError):
    max_attempts = 1


class OverloadError(RequestError):
    """HTTP 429 or 5xx, or OpenML's error code 107: no database connection."""

    max_attempts = 6

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RejectionError(RequestError):
    """An error response that a retry would not change. `code` is OpenML's, if it gave one."""

    max_attempts = 1

    def __init__(self, message: str, code: int | None, *, is_denied: bool) -> None:
        super().__init__(message)
        self.code, self.is_denied = code, is_denied


@dataclass
class CircuitBreaker:
    """Keeps a server that is down from costing a suite the full timeout for each member.

    While it is open, a request gets a tenth of the timeout and one retry. It closes on any
    success. After a cooldown as long as the timeout, one request gets the full allowance again.
    """

    failure_count: int = 0
    open_until: float = -math.inf

    def call_with_retries(self, request: Callable[[float], T], timeout: float) -> T:
        is_open, total_delay = time.monotonic() < self.open_until, 0.0
        for attempt in count(1):
            try:
                result = request(timeout / 10 if is_open else timeout)
                break
            except RequestError as error:
                delay = max(error.retry_after, BACKOFF_SECONDS * 2 ** (attempt - 1))
                total_delay += delay
                max_attempts = min(error.max_attempts, 2) if is_open else error.max_attempts
                if attempt >= max_attempts or total_delay > MAX_TOTAL_DELAY_SECONDS:
                    if not is_open and not isinstance(error, RejectionError):
                        self._record_failure(timeout)
                    raise
                if delay >= 5:
                    logging.getLogger(__name__).warning("OpenML is busy: retry in %.0f s.", delay)
                time.sleep(delay)
        self.failure_count, self.open_until = 0, -math.inf
        return result

    def _record_failure(self, timeout: float) -> None:
        self.failure_count += 1
        if self.failure_count >= FAILURE_THRESHOLD:
            self.open_until = time.monotonic() + timeout
