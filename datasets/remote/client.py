"""OpenML's REST API, with the server, API key and cache that the `openml` client is set to.

The client's own requests have no timeout, ignore `Retry-After`, send the key to every host and
trust cached files unchecked. It has no setting for any of that, so requests go through `transfer`.
"""

import gzip
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import openml

from ..dataset import DataError, Unavailable
from ..files.source import read_typed
from ..parameters import as_list
from .retry import CircuitBreaker, RejectionError, RequestError
from .snapshots import Facts
from .splits import parse_splits
from .transfer import parse_xml, stream_url

T = TypeVar("T")

_NOT_FOUND_CODES = {111, 151, 153, 372, 601}  # No such dataset, task or suite.
_TASK_TYPES = {1: "classification", 2: "regression"}
_breakers: defaultdict[tuple[str, str], CircuitBreaker] = defaultdict(CircuitBreaker)
"""By host and kind of resource, since look-ups can succeed while downloads stall."""


def get_default_server() -> str:
    return str(openml.config.server)


class Client:
    def __init__(self, server: str, cache: str | None, timeout: float) -> None:
        self.server, self.timeout = server, timeout
        self.api_key = str(openml.config.apikey or "")
        root = Path(cache or openml.config.get_config_as_dict()["cachedir"]).expanduser()
        self.cache = root.joinpath(*reversed(urlsplit(server).netloc.split(".")))

    def call(self, what: str, action: Callable[[], Facts]) -> Facts:
        """Run `action`, and report a failure as `DataError` or `Unavailable` that names `what`."""
        try:
            return action()
        except RequestError as error:
            failure = error
        server = re.sub(r"(?<=//)[^/]*@", "", self.server)
        reason = str(failure).replace(self.api_key, "***") if self.api_key else str(failure)
        advice = "Try again later, or check openml.server."
        if isinstance(failure, RejectionError):
            if failure.code in _NOT_FOUND_CODES:
                raise DataError(f"There is no {what} at {server}. Check dataset.id.")
            if failure.is_denied:
                advice = (
                    f"If it is private, {'check' if self.api_key else 'set'} the API key: "
                    f"apikey in {openml.config.determine_config_file_path()}."
                )
                if failure.code is not None:
                    raise DataError(f"No access to OpenML {what}: {reason}. {advice}")
        raise Unavailable(f"Could not download {what} from {server}: {reason}. {advice}")

    def download_dataset(self, id: int, into: Path) -> Facts:
        def parse_description(description: Any) -> tuple[Facts, Any]:
            flags = (description.get(f"{kind}_attribute") for kind in ("row_id", "ignore"))
            return {
                "name": description["name"],
                "version": int(description["version"]),
                "target": description.get("default_target_attribute"),
                "flagged": [name for flag in flags for name in as_list(flag) if name],
            }, description

        facts, description = self._query(f"data/{id}", "data_set_description", parse_description)
        md5 = (description.get("md5_checksum") or "").lower()
        with suppress(OSError), (self.cache / f"datasets/{id}/dataset.arff").open("rb") as cached:
            if _write_compressed(cached, into) == md5:
                return facts
        errors: list[RequestError] = []
        for url, expected_md5 in self._list_data_files(description, md5, errors):
            try:
                self._download(url, "data", into, expected_md5, read_typed)
                return facts
            except RequestError as error:
                errors.append(error)
        raise errors[0] if errors else RequestError("its description names no file")

    def fetch_task(self, id: int) -> Facts:
        return self._query(f"task/{id}", "task", _parse_task)[0]

    def download_splits(self, id: int, into: Path) -> Facts:
        facts, url = self._query(f"task/{id}", "task", _parse_task)
        if not url:
            raise DataError(f"OpenML task {id} has no splits. Set dataset.official_splits=false.")
        self._download(url, "splits", into, "", lambda path: parse_splits(path, facts["splits"]))
        return {}

    def find_dataset_id(self, name: str, version: int | None) -> Facts:
        """Return the id of that version, or of the oldest active one."""

        def parse_listing(listing: Any) -> Facts:
            entries = listing["dataset"]
            entries = entries if isinstance(entries, list) else [entries]
            ids = [int(e["did"]) for e in entries if e.get("name", name).lower() == name.lower()]
            if not ids:
                raise RejectionError("no results", 372, is_denied=False)
            return {"id": min(ids)}

        filters = f"status/{'active' if version is None else 'all'}/data_name/{quote(name)}"
        filters += "" if version is None else f"/data_version/{version}"
        return self._query(f"data/list/{filters}/limit/10000/offset/0", "data", parse_listing)

    def fetch_suite(self, id: int | str) -> Facts:
        def parse_study(study: Any) -> Facts:
            if study["main_entity_type"] not in ("task", "tasks"):
                raise DataError(f"OpenML study {id} holds runs, and is not a suite.")
            task_ids = as_list((study.get("tasks") or {}).get("task_id"))
            return {"tasks": [int(task_id) for task_id in task_ids]}

        return self._query(f"study/{quote(str(id))}", "study", parse_study)

    def _list_data_files(
        self, description: Any, md5: str, errors: list[RequestError]
    ) -> Iterable[tuple[str, str]]:
        """Yield each URL to try, with its MD5. ARFF is first, since only it has a checksum."""
        if url := description.get("url"):
            yield url, md5
        # A private file on another host gets no API key, but the server has its own URL for it.
        is_rejected = any(isinstance(error, RejectionError) for error in errors)
        if self.api_key and is_rejected and (file_id := description.get("file_id")):
            yield f"{self.server.split('/api/')[0]}/data/download/{file_id}", md5
        skips_parquet = os.environ.get("OPENML_SKIP_PARQUET", "").casefold() == "true"
        if (url := description.get("parquet_url")) and not skips_parquet:
            yield url, ""

    def _query(self, endpoint: str, root_tag: str, parse: Callable[[Any], T]) -> T:
        def parse_response(chunks: Iterable[bytes]) -> T:
            document = parse_xml(chunks)
            try:
                return parse(document[root_tag])
            except DataError:
                raise
            except (AttributeError, LookupError, TypeError, ValueError):
                raise RequestError(f"the response is not a valid oml:{root_tag} document") from None

        return self._request(f"{self.server}/{endpoint}", "api", parse_response)

    def _download(
        self, url: str, kind: str, into: Path, md5: str, validate: Callable[[Path], object]
    ) -> None:
        """Verify the file by its `md5` or, if that is empty, by reading it with `validate`."""

        def write_file(chunks: Iterable[bytes]) -> None:
            actual_md5 = _write_compressed(chunks, into)
            if md5 and actual_md5 != md5:
                raise RequestError("the file does not match its published checksum")
            try:
                if not md5:
                    validate(into)
            except ValueError as error:
                raise RequestError(f"the file is incomplete or unreadable ({error})") from None

        try:
            self._request(url, kind, write_file)
        except RejectionError as error:
            if error.code in _NOT_FOUND_CODES:  # Only a file is missing: dataset.id is right.
                error.code = None
            raise

    def _request(self, url: str, kind: str, consume: Callable[[Iterable[bytes]], T]) -> T:
        return _breakers[urlsplit(url).netloc, kind].call_with_retries(
            lambda timeout: consume(stream_url(url, timeout, self.server, self.api_key)),
            self.timeout,
        )


def _parse_task(task: Any) -> tuple[Facts, str | None]:
    """Return the task's facts and the URL of its splits."""
    if (task_type := _TASK_TYPES.get(int(task["task_type_id"]))) is None:
        raise DataError(
            f"OpenML task {task['task_id']} is of the type {task['task_type']!r}. "
            "Choose a task of supervised classification or regression."
        )
    inputs = _index_by_name(task["input"])
    source = inputs["source_data"]["data_set"]
    procedure = inputs.get("estimation_procedure", {}).get("estimation_procedure") or {}
    parameters = _index_by_name(procedure.get("parameter", []))
    repeat_count, fold_count = (
        int(parameters.get(f"number_{key}", {}).get("#text") or 1) for key in ("repeats", "folds")
    )
    facts = {
        "dataset": int(source["data_set_id"]),
        "target": source["target_feature"],
        "task": task_type,
        "splits": repeat_count * fold_count,
    }
    return facts, procedure.get("data_splits_url")


def _index_by_name(elements: Any) -> dict[str, Any]:
    elements = elements if isinstance(elements, list) else [elements]
    return {element["@name"]: element for element in elements}


def _write_compressed(chunks: Iterable[bytes], path: Path) -> str:
    """Return the MD5 of `chunks`. With no timestamp, equal data gives an equal file."""
    digest = hashlib.md5(usedforsecurity=False)
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
    return digest.hexdigest()
