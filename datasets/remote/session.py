"""An HTTP session that sends the user's API key to the configured server and to no other host."""

import logging
import re
from importlib import metadata
from urllib.parse import urlencode, urlsplit

import requests

_API_KEY = re.compile(r"api_key=[^&\s\"']*")


class ServerSession(requests.Session):
    def __init__(self, server: str, api_key: str) -> None:
        super().__init__()
        self.server, self.api_key = server, api_key
        self.headers["User-Agent"] = f"fsbench/{metadata.version('fsbench')}"

    def is_server_url(self, url: str) -> bool:
        """Return whether the scheme, host and port are the server's, or its HTTPS upgrade."""
        return not self.should_strip_auth(self.server, url)

    def authorize_url(self, url: str) -> str:
        """OpenML takes the key in the query string, which a redirect may copy to another host."""
        parts = urlsplit(url)
        query = [item for item in parts.query.split("&") if item and not _API_KEY.match(item)]
        if self.api_key and self.is_server_url(url):
            query.append(urlencode({"api_key": self.api_key}))
        return parts._replace(query="&".join(query)).geturl()

    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        prepared = super().prepare_request(request)
        prepared.url = self.authorize_url(str(prepared.url))
        return prepared

    def rebuild_auth(
        self, prepared_request: requests.PreparedRequest, response: requests.Response
    ) -> None:
        """`requests` calls this before it follows a redirect."""
        super().rebuild_auth(prepared_request, response)
        prepared_request.url = self.authorize_url(str(prepared_request.url))


def _redact_record(record: logging.LogRecord) -> bool:
    if _API_KEY.search(message := record.getMessage()):
        record.msg, record.args = _API_KEY.sub("api_key=***", message), ()
    return True


# urllib3 logs each URL: at DEBUG always, and at WARNING if the response headers are malformed.
for _name in ("urllib3.connectionpool", "urllib3.connection"):
    logging.getLogger(_name).addFilter(_redact_record)
