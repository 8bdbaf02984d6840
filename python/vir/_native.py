"""The C library: its declarations, its errors as exceptions, and the lifetimes of what it makes."""

import threading
import weakref
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import cffi  # type: ignore[import-untyped]

HERE = Path(__file__).parent

ffi: Any = cffi.FFI()
ffi.cdef((HERE / "declarations.h").read_text())
# Each call releases the GIL. The library stays loaded, as the threads of a device may outlive the interpreter.
lib: Any = ffi.dlopen(str(HERE / "lib/libvir-llvm.so"), ffi.RTLD_NOW | ffi.RTLD_NODELETE)

Pointer = Any


class Error(Exception):
    """A diagnostic. As a string it also has the source line and a caret. Without a place, `line` is 0."""

    def __init__(
        self, rendered: str, message: str = "", file: str | None = None, line: int = 0, column: int = 0
    ) -> None:
        super().__init__(rendered)
        self.message, self.file, self.line, self.column = message, file, line, column


class InputError(Error, ValueError):
    """The module, or the data given to it, is refused."""


class UsageError(Error, ValueError):
    """The call is wrong: an unknown pass, target or entry."""


class TargetError(Error):
    """The target or the device cannot do what the module asks."""


class TrapError(Error):
    """The program stopped itself."""


ERRORS = {
    lib.VIR_ERROR_INPUT: InputError,
    lib.VIR_ERROR_USAGE: UsageError,
    lib.VIR_ERROR_TARGET: TargetError,
    lib.VIR_ERROR_TRAP: TrapError,
}


def to_c(text: str | None) -> Pointer:
    if text is None:
        return ffi.NULL
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL character")
    return ffi.new("char[]", text.encode(errors="surrogateescape"))


def from_c(text: Pointer) -> str:
    return str(ffi.string(text).decode(errors="surrogateescape"))


def version() -> str:
    return from_c(lib.vir_version())


def options(struct: str, **fields: object) -> Pointer:
    """The caller keeps alive what the fields point to."""
    return ffi.new(f"{struct} *", {"size": ffi.sizeof(struct), **fields})


_latest = threading.local()  # A handler runs on the thread whose call has failed.


def _remember(diagnostic: Pointer, _: Pointer) -> None:
    if diagnostic.severity == lib.VIR_SEVERITY_ERROR:
        file = from_c(diagnostic.file) if diagnostic.file else None
        texts = from_c(diagnostic.rendered).rstrip(), from_c(diagnostic.message)
        _latest.error = (*texts, file, diagnostic.line, diagnostic.column)


def _append(data: Pointer, size: int, output: Pointer) -> None:
    ffi.from_handle(output).extend(ffi.buffer(data, size))


def _put_off(_kind: object, exception: BaseException, _traceback: object) -> None:
    """An exception cannot pass through C, and Ctrl-C during a call raises one in that call's next callback."""
    _latest.exception = exception


_HANDLER = ffi.callback("vir_diagnostic_handler", _remember, onerror=_put_off)
_WRITER = ffi.callback("vir_writer", _append, onerror=_put_off)


def check(status: int) -> None:
    if "exception" in vars(_latest):
        raise vars(_latest).pop("exception")
    if status == lib.VIR_ERROR_MEMORY:
        raise MemoryError(_latest.error[1])
    if status != lib.VIR_OK:
        raise ERRORS[status](*_latest.error)


def _when_gone(owner: object, function: Callable[[Any], None], argument: object) -> None:
    finalizer: Any = weakref.finalize(owner, function, argument)
    finalizer.atexit = False  # Another handler may still use the owner then.


class Handle:
    """Stands for something of the library's. A copy would outlive that, and a pickle could not hold it."""

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")


class Context:
    """A vir_context, with the locks that keep it to one thread at a time, or to any number in vir_run.

    Only `with` takes a lock, so that Ctrl-C leaves none held.
    """

    def __init__(self) -> None:
        self.pointer = lib.vir_context_create(_HANDLER, ffi.NULL)
        if not self.pointer:
            raise MemoryError
        self._lock = threading.Lock()  # Held during a call, and to start a run.
        self._runs: set[threading.Lock] = set()  # Each is held until its run ends.
        self._garbage: deque[Callable[[], object]] = deque()
        _when_gone(self, lib.vir_context_free, self.pointer)

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        try:
            with self._lock:
                for running in self._runs.copy():
                    with running:
                        self._runs.discard(running)
                check(function(*arguments))
        finally:
            self._collect()

    def run(self, *arguments: object) -> None:
        running = threading.Lock()
        try:
            with running:
                with self._lock:
                    self._runs.add(running)
                check(lib.vir_run(*arguments))
        finally:
            self._runs.discard(running)
            self._collect()

    def make(self, kind: str, function: Callable[..., int], *arguments: object) -> Pointer:
        """For a function whose first parameter receives a pointer."""
        out = ffi.new(f"{kind} **")
        self.call(function, out, *arguments)
        return out[0]

    def capture(self, function: Callable[..., int], *arguments: object) -> bytearray:
        """For a function whose last parameters are a writer and its data."""
        output = bytearray()
        self.call(function, *arguments, _WRITER, ffi.new_handle(output))
        return output

    def target(self, text: str | None) -> Pointer:
        return ffi.NULL if text is None else self.make("vir_target", lib.vir_target_parse, self.pointer, to_c(text))

    def own(self, owner: object, free: Callable[..., None], *arguments: object, needs: object = None) -> None:
        """Calls `free` once the owner is gone, and keeps what that `needs` until then."""

        def release() -> object:
            free(*arguments)
            return needs

        _when_gone(owner, self.discard, release)

    def discard(self, release: Callable[[], object]) -> None:
        self._garbage.append(release)
        self._collect()

    def _collect(self) -> None:
        """A finalizer can run in the middle of any call, and then leaves the garbage to the end of that."""
        while self._garbage and not self._runs and not self._lock.locked():
            with self._lock:
                if self._garbage and not self._runs:
                    self._garbage.popleft()()
