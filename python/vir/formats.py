"""Block formats, weights in them, and products with those."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import HERE, Context, Pointer, ffi, from_c, lib
from .arguments import as_reals
from .device import Device, DeviceArray, address_of, device_or_default
from .kernel import Kernel
from .module import Source, read

MATMUL = """
kernel @matmul(%w: in repacked<{format}>[], %x: in f32[], %y: out f32[], %rows: u32, %columns: u32, %batch: u32) {{
  %dot = {op} %w, %x, %rows, %columns, %batch
  %row = global_id.x
  %item = global_id.y
  %first = mul %item, %rows
  %at = add %first, %row
  store %y[%at], %dot
}}"""


class Format:
    """The block format that the source declares last. `str` spells it as a type, for the text of a kernel."""

    def __init__(self, source: Source) -> None:
        self._context = Context()
        self._type = read(self._context, "vir_type", lib.vir_format_read, source)
        self.block_length: int = lib.vir_format_get_block_length(self._type)
        self.block_size: int = lib.vir_type_get_size(self._type)
        self._text = from_c(lib.vir_type_get_name(self._type))

    @staticmethod
    def names() -> list[str]:
        """Of the formats that come with vir."""
        return sorted(path.stem for path in HERE.glob("formats/*.vir"))

    @classmethod
    def named(cls, name: str) -> "Format":
        if name.lower() not in cls.names():
            raise ValueError(f"vir has no format called {name!r}; it has {', '.join(cls.names())}")
        return cls(HERE / f"formats/{name.lower()}.vir")

    def __str__(self) -> str:
        return self._text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Format) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __reduce__(self) -> tuple[type["Format"], tuple[str]]:
        return type(self), (f"type F = {self}",)

    def _empty(self, rows: int, columns: int) -> "Weights":
        return Weights(self, np.empty((rows, lib.vir_format_get_size(self._type, 1, columns)), np.uint8), columns)

    def quantize(self, values: ArrayLike) -> "Weights":
        values = as_reals(values, np.float32)
        if values.ndim != 2:
            raise ValueError(f"the values have the shape {values.shape}; they must be a matrix")
        weights = self._empty(*values.shape)
        weights._call(lib.vir_quantize, weights._struct(), self._context.pointer, ffi.from_buffer("float[]", values))
        return weights


@dataclass(frozen=True, eq=False)
class Weights:
    """A matrix in a format's own layout. `blocks` has as many rows, which are the matrix's if it has one plane."""

    format: Format
    blocks: NDArray[np.uint8]
    columns: int

    def __post_init__(self) -> None:
        if not isinstance(self.format, Format):
            raise TypeError(f"the format is {self.format!r}; it must be a vir.Format")
        if not (isinstance(self.blocks, np.ndarray) and self.blocks.dtype == np.uint8 and self.blocks.ndim == 2):
            raise TypeError("the blocks must be a two-dimensional array of uint8")
        object.__setattr__(self, "blocks", np.ascontiguousarray(self.blocks))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.blocks), self.columns

    def _struct(self) -> Pointer:
        return ffi.new("vir_weights *", [self.format._type, *self.shape, address_of(self.blocks), self.blocks.nbytes])

    def _call(self, function: Any, *arguments: object) -> None:  # noqa: ANN401
        self.format._context.call(function, *arguments)

    def _copy_rows(self, first: int, source: "Weights", rows: NDArray[np.uint32]) -> None:
        if source.format != self.format:
            raise ValueError("the weights are in different formats")
        from_ = source._struct()
        from_.format = self.format._type  # The same one, but of this context.
        listed = ffi.from_buffer("uint32_t[]", rows)
        self._call(lib.vir_copy_rows, self._struct(), first, self.format._context.pointer, from_, listed, len(rows))

    def take(self, rows: slice | ArrayLike) -> "Weights":
        """The rows that a slice, a list of numbers or a mask picks."""
        numbers = np.arange(len(self.blocks), dtype=np.uint32)[rows, ...]  # type: ignore[index]
        if numbers.ndim > 1:
            raise IndexError(f"{rows!r} is not a slice, a list of numbers or a mask")
        taken = self.format._empty(numbers.size, self.columns)
        taken._copy_rows(0, self, numbers.flatten())
        return taken

    @staticmethod
    def concatenate(parts: Sequence["Weights"]) -> "Weights":
        """The rows of all the parts."""
        if not parts:
            raise ValueError("there are no weights to concatenate")
        whole, first = parts[0].format._empty(sum(len(part.blocks) for part in parts), parts[0].columns), 0
        for part in parts:
            whole._copy_rows(first, part, np.arange(len(part.blocks), dtype=np.uint32))
            first += len(part.blocks)
        return whole

    def dequantize(self) -> NDArray[np.float32]:
        values = np.empty(self.shape, np.float32)
        self._call(lib.vir_dequantize, ffi.from_buffer("float[]", values), self.format._context.pointer, self._struct())
        return values

    def repack(self, device: Device | None = None) -> "Matrix":
        """Lays the weights out for `matmul`, in the memory of a device, by default the CPU."""
        device, context = device_or_default(device), self.format._context
        target = context.target("vulkan1.1" if device.backend == "vulkan" else "cpu")
        repacked = context.capture(lib.vir_repack, context.pointer, self._struct(), target)
        return Matrix(self.format, self.shape, device.array(np.frombuffer(repacked, np.uint8)))


# Matrices share a kernel for as long as one of them lives.
_kernels: "weakref.WeakValueDictionary[tuple[int, str], Kernel]" = weakref.WeakValueDictionary()


class Matrix:
    """Repacked weights, from Weights.repack. `data` is the argument for a parameter of the type repacked<FORMAT>[]."""

    def __init__(self, format: Format, shape: tuple[int, int], data: DeviceArray) -> None:
        self.format, self.shape, self.data = format, shape, data
        self._kernels: dict[bool, Kernel] = {}

    def _kernel(self, int8: bool) -> Kernel:
        if int8 not in self._kernels:
            source = MATMUL.format(format=self.format, op="matmul.int8" if int8 else "matmul")
            key = id(self.data.device), source
            self._kernels[int8] = _kernels[key] = _kernels.get(key) or Kernel(source, device=self.data.device)
        return self._kernels[int8]

    def multiply(self, x: ArrayLike, *, int8: bool = False) -> NDArray[np.float32]:
        """`x @ weights.T`. With `int8` the activations are rounded to 8 bits, which is much faster."""
        x = as_reals(x, np.float32)
        rows, columns = self.shape
        if x.shape[-1:] != (columns,):
            raise ValueError(f"the activations have the shape {x.shape}, but the weights have {columns} columns")
        y = np.zeros((*x.shape[:-1], rows), np.float32)
        if y.size:
            self._kernel(int8)(self.data, x, y, rows, columns, y.size // rows)
        return y
