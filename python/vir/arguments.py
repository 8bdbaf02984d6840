"""From Python's values to the arguments of a kernel."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._native import Pointer, ffi, from_c, lib
from .device import Device, DeviceArray, address_of

NATIVE = {f"{dtype.kind}{8 * dtype.itemsize}": dtype for dtype in map(np.dtype, "bhilBHILefd")}
ML_DTYPES = {"bf16": "bfloat16", "f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2", "e8m0": "float8_e8m0fnu"}
WORDS = lib.VIR_TYPE_VECTOR, lib.VIR_TYPE_BIT_STRUCT, lib.VIR_TYPE_QUANT_ARRAY, lib.VIR_TYPE_QUANTIZED

Role = Literal["scalar", "in", "out", "inout"]
ROLES: dict[int, Role] = {
    lib.VIR_ROLE_SCALAR: "scalar",
    lib.VIR_ROLE_IN: "in",
    lib.VIR_ROLE_OUT: "out",
    lib.VIR_ROLE_INOUT: "inout",
}


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str  # As the text form spells it; that of a buffer's elements.
    role: Role
    count: int  # Elements: exact for an `out` buffer, else the least. 0 leaves it to the caller.
    dtype: np.dtype[Any]  # A type that NumPy lacks travels as unsigned integers that hold its bits.
    _type: Pointer = field(repr=False, compare=False)
    _scalar: str = field(repr=False, compare=False)


def parameters_of(func: Pointer) -> tuple[Parameter, ...]:
    return tuple(_parameter(lib.vir_func_get_param(func, i)) for i in range(lib.vir_func_get_param_count(func)))


def _parameter(info: Pointer) -> Parameter:
    scalar = lib.vir_type_get_element(info.type) if lib.vir_type_get_kind(info.type) in WORDS else info.type
    name = from_c(lib.vir_type_get_name(scalar))
    dtype = NATIVE.get(name, np.dtype("u2" if name == "bf16" else "u1"))
    spelled = from_c(lib.vir_type_get_name(info.type))
    return Parameter(from_c(info.name), spelled, ROLES[info.role], info.count, dtype, info.type, name)


def as_reals(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """Contiguous and aligned, and a copy only if need be. Complex numbers, strings and None are a TypeError."""
    return np.require(np.asarray(values).astype(dtype, casting="same_kind", copy=False), requirements=["C", "A"])


def _scalar(parameter: Parameter, value: Any) -> NDArray[Any]:  # noqa: ANN401
    try:
        if parameter.type == "bool":
            return np.array([False, True].index(value), np.uint8)
        return np.array(float(+value) if parameter.dtype.kind == "f" else operator.index(value), parameter.dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise type(error)(f"argument '{parameter.name}' must be a {parameter.type}, but is {value!r}") from None


def _check_buffer(device: Device, parameter: Parameter, value: object) -> None:
    name = f"argument '{parameter.name}'"
    if not isinstance(value, np.ndarray | DeviceArray):
        raise TypeError(f"{name} must be an array of {parameter.dtype}, but is a {type(value).__name__}")
    if value.dtype != parameter.dtype and value.dtype.name != ML_DTYPES.get(parameter._scalar):
        raise TypeError(f"{name} must be an array of {parameter.dtype}, but is one of {value.dtype}")
    if isinstance(value, DeviceArray):
        if value.device is not device:
            raise ValueError(f"{name} lies on another device than the kernel's")
    elif not value.flags.c_contiguous:
        raise ValueError(
            f"{name} has the strides {value.strides}; it must be contiguous, as np.ascontiguousarray gives"
        )
    elif parameter.role != "in" and not value.flags.writeable:
        raise ValueError(f"{name} is written, but the array is read-only")


def _new_result(parameter: Parameter) -> NDArray[Any]:
    if parameter.role != "out" or not parameter.count:
        raise TypeError(f"argument '{parameter.name}' is missing")
    return np.zeros(lib.vir_type_get_buffer_size(parameter._type, parameter.count), np.uint8).view(parameter.dtype)


def _by_name(
    parameters: Sequence[Parameter], ordered: Sequence[object], named: Mapping[str, object]
) -> dict[str, object]:
    names = [parameter.name for parameter in parameters]
    if len(ordered) > len(names):
        raise TypeError(f"there are {len(ordered)} arguments, but the parameters are: {', '.join(names) or 'none'}")
    given = dict(zip(names, ordered, strict=False))
    for name in named:
        if name in given or name not in names:
            raise TypeError(f"'{name}' is given twice, or is none of the parameters: {', '.join(names)}")
    return given | dict(named)


class Arguments:
    """A checked vir_argument for each parameter. It keeps their memory alive."""

    def __init__(
        self, device: Device, parameters: Sequence[Parameter], ordered: Sequence[object], named: Mapping[str, object]
    ) -> None:
        given = _by_name(parameters, ordered, named)
        self.parameters = parameters
        self.values: list[Any] = []
        self.pointer = ffi.new("vir_argument[]", len(parameters))
        for parameter, argument in zip(parameters, self.pointer, strict=True):
            value: Any = given[parameter.name] if parameter.name in given else _new_result(parameter)
            if parameter.role == "scalar":
                value = _scalar(parameter, value)
            else:
                _check_buffer(device, parameter, value)
            argument.data = value._address if isinstance(value, DeviceArray) else address_of(value)
            argument.size = value.nbytes
            self.values.append(value)

    def results(self) -> object:
        pairs = zip(self.parameters, self.values, strict=True)
        results = tuple(value for parameter, value in pairs if parameter.role in ("out", "inout"))
        return results[0] if len(results) == 1 else results
