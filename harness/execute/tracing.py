"""Record which files and environment variables users' code reads while a worker runs it.

Python reports its own file accesses through audit events. Native code, other processes and the
network are invisible, so their use makes a result untraceable.
"""

import builtins
import importlib
import os
import sys
import sysconfig
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, wraps
from importlib.util import resolve_name, source_from_cache
from itertools import pairwise
from pathlib import Path
from types import FrameType
from typing import Any

from ..components import ComponentSpec
from ..fingerprint import is_installed
from ..instantiation import iter_targets
from ..user_modules import disable_bytecode_cache, find_compiled_packages
from .inputs import OVERRIDDEN_VARIABLES, Inputs, Kind, Observation, read_state

_TRUSTED_PACKAGES = sys.stdlib_module_names | {
    *("fsbench", "hydra", "joblib", "llvmlite", "narwhals", "numba", "numpy", "omegaconf"),
    *("pandas", "scipy", "shap", "sklearn", "threadpoolctl"),
}
"""Their native code opens no file on a caller's behalf, except in `_NATIVE_READERS`."""
_NATIVE_READERS = ("dbm.", "fsbench.datasets.", "scipy.io.")
_ARROW_READERS = {"csv", "dataset", "feather", "fs", "json", "orc", "parquet"}
"""pandas imports the other modules of pyarrow for its string columns, which are in memory."""
_RUNTIME_MODULES = (
    *("fsbench.harness.", "importlib.metadata.", "joblib.externals.loky.backend.context."),
    *("linecache.", "llvmlite.", "numba.", "threadpoolctl."),
)
"""What these read (compiled kernels, the number of cores, versions) changes no result."""
_UNTRACEABLE_EVENTS = {
    **dict.fromkeys(
        ("os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.system", "subprocess.Popen"),
        "starts a process",
    ),
    **dict.fromkeys(("socket.connect", "socket.sendto"), "uses the network"),
    "sqlite3.connect": "opens a database",
}
_LIBRARY_DIRECTORIES = (
    sysconfig.get_path("stdlib") + os.sep,
    *(f"{Path(__file__).parents[2] / name}{os.sep}" for name in ("core", "harness", "methods")),
)
_ALL_COMPONENTS = "*"


@dataclass
class _Trace:
    """The accesses made by one component, or while one package was on the stack."""

    states: dict[tuple[Kind, str], str] = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)
    untraceable_reason: str = ""


class Tracer:
    """Traces accumulate: a module may keep what it read for later tasks and other components."""

    def __init__(self) -> None:
        self._traces: dict[str, _Trace] = defaultdict(_Trace)
        self._component_key = ""
        self._recorded_imports: set[tuple[object, ...]] = set()
        self._content_hashes: dict[tuple[object, ...], str] = {}
        self._compiled_packages: tuple[int, set[str]] = (0, set())
        self._thread_state = threading.local()

    @contextmanager
    def trace(self, component: ComponentSpec) -> Iterator[None]:
        """Attribute the block's accesses to `component`, unless all its code is built in."""
        names = [name for name in iter_targets(component.config) if not name.startswith("fsbench.")]
        if not names:
            yield
            return
        self._component_key = component.key
        for name in names:
            _add_import(self._traces[self._component_key], name)
        # Unlike the other ways to start a process, this one raises no audit event.
        spawner = importlib.import_module("_posixsubprocess")
        hooks: list[tuple[Any, str, Callable[..., None]]] = [
            (builtins, "__import__", self._handle_import),
            (importlib, "import_module", self._handle_import_by_name),
            (type(os.environ), "__getitem__", self._handle_variable),
            (type(os.environ), "__iter__", lambda _: self._record_access("variable_names", "")),
            (spawner, "fork_exec", self._handle_process_pool),
            *((os, name, self._handle_status) for name in ("access", "lstat", "stat")),
        ]
        _install_audit_hook()
        with ExitStack() as stack:
            stack.enter_context(disable_bytecode_cache())
            for owner, name, hook in hooks:
                stack.callback(setattr, owner, name, original := getattr(owner, name))
                setattr(owner, name, _call_after(hook, original))
            _audit_listeners.append(self._handle_audit_event)
            stack.callback(_audit_listeners.pop)
            yield

    def get_inputs(self, component: ComponentSpec) -> Inputs:
        """All that the component and the packages that it imports have read so far."""
        if component.key not in self._traces:
            return Inputs()
        owners = [component.key, _ALL_COMPONENTS]
        for owner in owners:
            owners += sorted(self._traces[owner].packages.difference(owners))
        if self._compiled_packages[0] != len(sys.modules):
            self._compiled_packages = len(sys.modules), find_compiled_packages()
        traces = [self._traces[owner] for owner in owners]
        reasons = [trace.untraceable_reason for trace in traces]
        reasons += [f"uses native code in {o}" for o in owners if o in self._compiled_packages[1]]
        if reason := next(filter(None, reasons), ""):
            return Inputs(untraceable_reason=reason)
        # These are in the key already. Their paths differ on a Dask worker, which has copies.
        sources = {
            getattr(module, "__file__", None)
            for name, module in list(sys.modules.items())
            if name in component.code.modules or name.partition(".")[0] in component.code.libraries
        }
        return Inputs(
            frozenset(
                Observation(kind, name, state)
                for trace in traces
                for (kind, name), state in trace.states.items()
                if name not in sources
            )
        )

    def _handle_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            path, _, flags = arguments
            if flags & os.O_ACCMODE != os.O_WRONLY and not flags & os.O_TRUNC:
                self._record_path_access("content", path)
        elif event in ("os.listdir", "os.scandir"):
            if not next(_walk_stack())[0].startswith("importlib._bootstrap"):
                self._record_path_access("listing", arguments[0] or ".")
        elif event in _UNTRACEABLE_EVENTS:
            self._mark_untraceable(_UNTRACEABLE_EVENTS[event])
        elif event in ("ctypes.dlopen", "ctypes.dlsym") and not _is_caller_trusted():
            self._mark_untraceable("uses native code through ctypes")

    def _handle_import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> None:
        # An import inside a function runs on every call, and counts in the method's runtime.
        members = tuple(fromlist or ())
        if level or not (names := _list_untrusted_imports(name, members)):
            return
        statement = self._component_key, (globals or {}).get("__name__"), name, members
        if statement in self._recorded_imports:
            return
        parts = {*name.split("."), *members}
        if "pyarrow" in parts and not parts & _ARROW_READERS and _is_caller_trusted("pyarrow"):
            return
        for trace in self._find_traces():
            if globals:
                self._recorded_imports.add(statement)
            for one in names:
                _add_import(trace, one)

    def _handle_import_by_name(self, name: str, package: str | None = None) -> None:
        name = resolve_name(name, package)
        self._handle_import(name)
        if not _is_trusted(name) and not _is_caller_trusted():
            # The fingerprint cannot notice when a module with a computed name appears.
            relative_path = name.replace(".", os.sep)
            for directory in (entry for entry in sys.path if name not in sys.modules):
                self._record_path_access("status", Path(directory, relative_path))
                self._record_path_access("status", Path(directory, f"{relative_path}.py"))

    def _handle_variable(self, environment: object, name: Any) -> None:
        if isinstance(name, str | bytes) and os.fsdecode(name) not in OVERRIDDEN_VARIABLES:
            self._record_access("variable", os.fsdecode(name))

    def _handle_status(self, path: Any, *arguments: Any, **options: Any) -> None:
        self._record_path_access("status", path)

    def _handle_process_pool(self, *arguments: Any) -> None:
        # joblib keeps its pool for later callers, which then start no process of their own.
        self._traces[_ALL_COMPONENTS].untraceable_reason = "shares a worker with a process pool"
        self._mark_untraceable("starts a process")

    def _mark_untraceable(self, reason: str) -> None:
        for trace in self._find_traces():
            trace.untraceable_reason = reason

    def _record_path_access(self, kind: Kind, path: Any) -> None:
        if not isinstance(path, str | bytes | os.PathLike):
            return  # A descriptor was observed when it was opened.
        name = str(Path(os.fsdecode(path)).absolute())
        with suppress(ValueError):
            name = source_from_cache(name) if name.endswith(".pyc") else name
        if name != os.devnull and not _is_library_file(name):
            self._record_access(kind, name)

    def _record_access(self, kind: Kind, name: str) -> None:
        if getattr(self._thread_state, "is_observing", False):
            return
        self._thread_state.is_observing = True
        try:
            if traces := self._find_traces():
                state = self._read_state(kind, name)
            for trace in traces:
                if state is None:
                    trace.untraceable_reason = f"reads {name!a}, which cannot be compared"
                elif trace.states.setdefault((kind, name), state) != state:
                    trace.untraceable_reason = f"reads {name}, which changed during the study"
        finally:
            self._thread_state.is_observing = False

    def _read_state(self, kind: Kind, name: str) -> str | None:
        """None for a pipe or a device, and for a name that the cache cannot store."""
        if not name.isprintable():
            return None
        if kind == "content":
            with suppress(OSError):
                status = (path := Path(name)).stat()
                if not (path.is_file() or path.is_dir()):
                    return None
                version = name, status.st_ino, status.st_size, status.st_ctime_ns
                if version not in self._content_hashes:
                    self._content_hashes[version] = read_state(kind, name)
                return self._content_hashes[version]
        return read_state(kind, name)

    def _find_traces(self) -> list[_Trace]:
        """Return the traces that own the current access; none if it is internal to a library."""
        owners, has_caller = {self._component_key}, False
        for module, frame in _walk_stack():
            if not has_caller and f"{module}.".startswith(_RUNTIME_MODULES):
                return []
            has_caller = has_caller or not _is_standard(module)
            if not _is_trusted(module):
                owners.add(module.partition(".")[0])
            elif frame.f_code.co_name == "<module>":
                return []
            elif module.startswith("importlib.") and frame.f_code.co_name == "get_code":
                # A module's source belongs to it, whoever imports it first.
                owners.add(str(frame.f_locals.get("fullname")).partition(".")[0])
        return [self._traces[owner] for owner in owners]


_audit_listeners: list[Callable[[str, tuple[Any, ...]], None]] = []


@cache
def _install_audit_hook() -> None:
    """Once for the process, since an audit hook cannot be removed."""

    def dispatch_event(event: str, arguments: tuple[Any, ...]) -> None:
        for listener in _audit_listeners:
            listener(event, arguments)

    sys.addaudithook(dispatch_event)


def _call_after(hook: Callable[..., None], function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call_both(*arguments: Any, **options: Any) -> Any:
        if _audit_listeners:  # A module may keep this wrapper after the trace has ended.
            hook(*arguments, **options)
        return function(*arguments, **options)

    return call_both


def _walk_stack() -> Iterator[tuple[str, FrameType]]:
    """Module names and frames, from the innermost caller to the worker."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if module != __name__:
            yield module, frame
        frame = None if module == f"{__package__}.worker" else frame.f_back


@cache
def _list_untrusted_imports(module: str, members: tuple[str, ...]) -> list[str]:
    names = [module, *(f"{module}.{member}" for member in members)]
    return [name for name in names if _is_native_reader(name) or not _is_trusted(name)]


def _add_import(trace: _Trace, name: str) -> None:
    if _is_native_reader(name):
        trace.untraceable_reason = f"uses native code in {name}"
    elif not _is_trusted(name):
        trace.packages.add(name.partition(".")[0])


def _is_native_reader(module: str) -> bool:
    return f"{module}.".startswith(_NATIVE_READERS)


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def _is_trusted(module: str) -> bool:
    return module.partition(".")[0] in _TRUSTED_PACKAGES


def _is_caller_trusted(*other_packages: str) -> bool:
    caller = next((name for name, _ in _walk_stack() if not _is_standard(name)), "")
    return _is_trusted(caller) or caller.partition(".")[0] in other_packages


def _is_library_file(name: str) -> bool:
    """Whether it belongs to Python or to a trusted package, whose versions are in the key."""
    path = Path(name)
    if is_installed(path):
        return any(
            is_installed(Path(parent)) and child in _TRUSTED_PACKAGES
            for parent, child in pairwise(path.parts)
        )
    return name.startswith(_LIBRARY_DIRECTORIES)
