"""The location of a tracking store. Importing this module does not import MLflow."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

ARCHIVE_DIRECTORY = "earlier"
"""In a study's directory: the reports that later commands replaced."""

# People paste passwords unescaped, so one may hold '@', '/' or a space.
_USER_INFO = re.compile(
    r"""(?<=://)(?:
        [^\s/:]*:(?:(?!://)\S)*                     # user:password
      | [^\s/:]*:(?!\d+\b)(?:(?!://)[^\n@])*        # the same with spaces, but not host:port
      | [^\s/]*                                     # a token alone
    )@""",
    re.VERBOSE,
)
_SECRET_PARAMETER = re.compile(
    r"([?&;][\w.-]*(?:password|passwd|pwd|token|secret|key|signature|sig|credential)=)[^\s&;'\"]+",
    re.IGNORECASE,
)


def strip_credentials(text: str) -> str:
    """The text without the user names, passwords and tokens of the URIs in it."""
    if "://" not in text:
        return text
    return _SECRET_PARAMETER.sub(r"\1***", _USER_INFO.sub("", text))


@dataclass(frozen=True, repr=False)
class Location:
    output: Path
    uri: str | None = None
    """None means MLFLOW_TRACKING_URI, else SQLite in `output`."""

    @property
    def given_uri(self) -> str:
        """The URI that the user chose, credentials included; empty for the default store."""
        return self.uri or os.environ.get("MLFLOW_TRACKING_URI", "")

    @property
    def default_file(self) -> Path:
        return self.output / "mlflow.db"

    def __str__(self) -> str:
        """The store's name for messages, without credentials."""
        uri = self.given_uri
        if "://" not in uri:
            return uri.rpartition("@")[2] or str(self.default_file)
        return strip_credentials(uri)

    def __repr__(self) -> str:
        return f"Location({str(self)!r})"
