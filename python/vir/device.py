"""Devices, and arrays that stay on them."""

import functools
import math
import operator
import os
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._native import Context, Handle, Pointer, ffi, lib, options, to_c


class Device(Handle):
    """Where kernels run. By default a CPU has a thread for each core; `index` picks among Vulkan's devices.

    `target` may take capabilities away, as in "cpu-avx512vnni" or "vulkan1.1". `cache` is a folder in which a CPU keeps
    machine code for later processes.
    """

    def __init__(
        self,
        backend: Literal["cpu", "vulkan", "interp"] = "cpu",
        *,
        threads: int = 0,
        index: int = 0,
        target: str | None = None,
        cache: str | os.PathLike[str] | None = None,
    ) -> None:
        context = self._context = Context()
        parsed, folder = context.target(target), to_c(None if cache is None else os.fspath(cache))
        openers = {
            "cpu": (lib.vir_device_open_cpu, options("vir_cpu_options", target=parsed, threads=threads, cache=folder)),
            "vulkan": (lib.vir_device_open_vulkan, options("vir_vulkan_options", target=parsed, index=index)),
            "interp": (lib.vir_device_open_interpreter,),
        }
        if backend not in openers:
            raise ValueError(f"the back end is {backend!r}; it must be one of {', '.join(openers)}")
        opener, *settings = openers[backend]
        self.backend = backend
        self._pointer = context.make("vir_device", opener, context.pointer, *settings)
        context.own(self, lib.vir_device_free, self._pointer)

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike = np.float32) -> "DeviceArray":
        shape = tuple(map(operator.index, shape if isinstance(shape, tuple) else [shape]))
        dtype = np.dtype(dtype)
        if min(shape, default=0) < 0 or dtype.hasobject or dtype.shape or not dtype.itemsize:
            raise ValueError(f"a device cannot hold an array of shape {shape} and dtype {dtype}")
        return DeviceArray(_Allocation(self, math.prod(shape) * dtype.itemsize), 0, shape, dtype)

    def array(self, values: ArrayLike) -> "DeviceArray":
        """A copy of the values, on the device."""
        values = np.asarray(values)
        array = self.zeros(values.shape, values.dtype)
        array.write(values)
        return array


@functools.cache
def _shared_cpu() -> Device:
    return Device()


def device_or_default(device: Device | None) -> Device:
    if not isinstance(device, Device | None):
        raise TypeError(f"the device is {device!r}; it must be a vir.Device")
    return device or _shared_cpu()


class _Allocation:
    def __init__(self, device: Device, size: int) -> None:
        self.device = device
        self.address = device._context.make("void", lib.vir_device_alloc, device._pointer, size)
        device._context.own(self, lib.vir_device_dealloc, device._pointer, self.address, needs=device)


class DeviceArray(Handle):
    """A contiguous array in a device's memory, from Device.zeros or Device.array. A slice of its rows shares that."""

    def __init__(self, allocation: _Allocation, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._allocation, self._offset, self._shape, self._dtype = allocation, offset, shape, dtype

    @property
    def device(self) -> Device:
        return self._allocation.device

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def _address(self) -> Pointer:
        return ffi.cast("char *", self._allocation.address) + self._offset

    def __getitem__(self, rows: slice) -> "DeviceArray":
        if not (isinstance(rows, slice) and self.shape and rows.step in (None, 1)):
            raise IndexError("an array on a device takes only a slice of its rows, without a step")
        first, end, _ = rows.indices(self.shape[0])
        offset = self._offset + first * math.prod(self.shape[1:]) * self.dtype.itemsize
        return DeviceArray(self._allocation, offset, (max(end - first, 0), *self.shape[1:]), self.dtype)

    def _copy(self, to: Pointer, source: Pointer) -> None:
        self.device._context.call(lib.vir_device_copy, self.device._pointer, to, source, self.nbytes)

    def write(self, values: ArrayLike) -> None:
        """Converts and broadcasts the values, as NumPy does in an assignment."""
        values = np.ascontiguousarray(np.broadcast_to(np.asarray(values, self.dtype), self.shape))
        self._copy(self._address, address_of(values))

    def numpy(self) -> NDArray[Any]:
        """A copy, in the host's memory."""
        values = np.empty(self.shape, self.dtype)
        self._copy(address_of(values), self._address)
        return values

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an array on a device reaches NumPy only as a copy")
        return np.asarray(self.numpy(), dtype)


def address_of(array: NDArray[Any]) -> Pointer:
    """Unlike the buffer protocol, this takes the dtypes of ml_dtypes too."""
    return ffi.cast("void *", array.ctypes.data)
