"""Modules: reading them, running passes, and emitting code."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeAlias

from ._native import Context, Pointer, ffi, lib, options, to_c

# Text, the bytes of text or of a wire program, or a file of either.
Source: TypeAlias = "str | bytes | os.PathLike[str] | Module"


def _load(source: Source) -> tuple[bytes, str | None]:
    """The bytes, and the name of their file."""
    if isinstance(source, Module):
        return source._loaded
    if isinstance(source, os.PathLike):
        with Path(source).open("rb") as file:
            return file.read(lib.MAX_INPUT_SIZE + 1), os.fspath(source)
    return source.encode() if isinstance(source, str) else bytes(memoryview(source)), None


def read(context: Context, kind: str, reader: Pointer, source: Source) -> Pointer:
    """For vir_module_read and vir_format_read."""
    data, file = _load(source)
    name = to_c(file)
    return context.make(kind, reader, context.pointer, data, len(data), options("vir_read_options", name=name))


@contextmanager
def module_in(context: Context, source: Source) -> Iterator[Pointer]:
    module = read(context, "vir_module", lib.vir_module_read, source)
    try:
        yield module
    finally:
        context.discard(lambda: lib.vir_module_free(module))


class Module:
    """A verified module. It never changes: `str` gives its text, and passes give a new one."""

    def __init__(self, source: Source) -> None:
        self._loaded: tuple[bytes, str | None] = _load(source)
        context = Context()
        with module_in(context, self) as module:
            self._text = context.capture(lib.vir_module_print, module).decode()

    def __str__(self) -> str:
        return self._text

    @contextmanager
    def _after(self, passes: str, target: str) -> Iterator[tuple[Context, Pointer, Pointer]]:
        context = Context()
        with module_in(context, self) as module:
            parsed = context.target(target)
            context.call(lib.vir_module_run_passes, module, to_c(passes), options("vir_pass_options", target=parsed))
            yield context, module, parsed

    def run_passes(self, passes: str, target: str = "cpu") -> "Module":
        """`passes` are names with commas between them, as for vir-opt."""
        with self._after(passes, target) as (context, module, _):
            return Module(context.capture(lib.vir_module_print, module).decode())

    def emit_llvm(self, form: Literal["ir", "assembly", "object"] = "ir", target: str = "cpu") -> bytes:
        forms = {"ir": lib.VIR_LLVM_IR, "assembly": lib.VIR_LLVM_ASSEMBLY, "object": lib.VIR_LLVM_OBJECT}
        if form not in forms:
            raise ValueError(f"the form is {form!r}; it must be one of {', '.join(forms)}")
        with self._after("pipeline", target) as (context, module, parsed):
            return bytes(context.capture(lib.vir_emit_llvm, module, parsed, forms[form]))

    def emit_spirv(self, target: str = "vulkan1.1") -> tuple[bytes, dict[str, Any]]:
        """A module for Vulkan, and its reflection."""
        with self._after("pipeline", target) as (context, module, parsed):
            spirv = context.make("vir_spirv", lib.vir_emit_spirv, module, parsed)
            try:
                reflection = json.loads(context.capture(lib.vir_spirv_print_reflection, spirv))
                return bytes(ffi.buffer(spirv.words, 4 * spirv.word_count)), reflection
            finally:
                lib.vir_spirv_free(spirv)
