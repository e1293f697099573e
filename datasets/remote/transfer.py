"""One HTTP request to OpenML. It cannot hang, and any failure is a `RequestError`."""

import time
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import urlsplit
from xml.parsers.expat import ExpatError

import requests
import urllib3
import xmltodict

from ..limits import check_bytes
from .retry import OverloadError, RejectionError, RequestError, StallError
from .session import ServerSession

CONNECT_SECONDS = 5.0
MIN_BYTES_PER_SECOND = 1000
_DATABASE_ERROR_CODE = 107
_ACCESS_DENIED_CODES = {102, 103, 112}  # No API key, a wrong key, a private dataset.


def stream_url(url: str, timeout: float, server: str, api_key: str) -> Iterator[bytes]:
    """Yield the body in chunks. The server may neither fall silent nor trickle."""
    timeouts = (min(CONNECT_SECONDS, timeout), timeout)
    try:
        with (
            ServerSession(server, api_key) as session,
            session.get(url, stream=True, timeout=timeouts) as response,
        ):
            chunks = _read_chunks(response, timeout)
            if response.status_code != 200:
                raise _build_error(response, parse_xml(chunks), session)
            yield from chunks
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        raise StallError(f"the server stalled for {timeout:g} s (see dataset.timeout)") from None
    except requests.RequestException as error:
        raise RequestError(f"the server cannot be reached ({type(error).__name__})") from None
    except urllib3.exceptions.HTTPError:
        raise RequestError("the download was cut short") from None


def parse_xml(chunks: Iterable[bytes]) -> dict[str, Any]:
    """Parse as the `openml` client does, less the `oml:` prefixes. Malformed XML gives `{}`."""
    try:
        document: dict[str, Any] = xmltodict.parse(
            b"".join(chunks).decode(errors="replace").strip(),
            postprocessor=lambda _, key, value: (key.removeprefix("oml:"), value),
        )
    except (ExpatError, ValueError):
        return {}
    return document


def _read_chunks(response: requests.Response, timeout: float) -> Iterator[bytes]:
    start, size = time.monotonic(), 0
    while chunk := response.raw.read1(1 << 20, decode_content=True):
        size += len(chunk)
        check_bytes(size)
        if time.monotonic() - start > timeout + size / MIN_BYTES_PER_SECOND:
            raise requests.ReadTimeout
        yield chunk


def _build_error(
    response: requests.Response, document: dict[str, Any], session: ServerSession
) -> RequestError:
    status = response.status_code
    try:
        error = document["error"]
        code = int(error["code"])
        details = filter(None, map(error.get, ("message", "additional_information")))
        reason = f"the server answered with error {code}, {' - '.join(details)!r}"
    except (KeyError, TypeError, ValueError):
        code, reason = None, f"the server answered with HTTP {status}"
    if code == _DATABASE_ERROR_CODE or status in (408, 429) or status >= 500:
        try:
            delay = urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        except (urllib3.exceptions.InvalidHeader, OverflowError, ValueError):
            delay = 0
        return OverloadError(reason + f" and asked to wait {delay:.0f} s" * bool(delay), delay)
    is_denied = code in _ACCESS_DENIED_CODES or status in (401, 403)
    if is_denied and session.api_key and not session.is_server_url(response.url):
        host = urlsplit(response.url).hostname
        reason += f" at {host}, which gets no API key since it is not openml.server"
    return RejectionError(reason, code, is_denied=is_denied)
