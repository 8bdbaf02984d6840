"""Models: a formula over many events, summed with its gradient as often as a fit asks."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Handle, ffi, lib, to_c
from .arguments import Arguments, as_reals, parameters_of
from .device import Device, address_of, device_or_default
from .module import Source, module_in

Reduction = Literal["sum", "positive", "log"]
REDUCTIONS = {"sum": lib.VIR_REDUCE_SUM, "positive": lib.VIR_REDUCE_POSITIVE, "log": lib.VIR_REDUCE_LOG}


class Model(Handle):
    """A model, compiled for a device. One that has no derivative needs `gradient=False`."""

    def __init__(
        self, source: Source, entry: str | None = None, *, device: Device | None = None, gradient: bool = True
    ) -> None:
        self.device = device_or_default(device)
        context, name = self.device._context, to_c(entry)
        with module_in(context, source) as module:
            func = context.make("vir_func", lib.vir_module_find_entry, module, name)
            info = lib.vir_func_get_model_info(func)
            gradient = gradient and bool(info) and not info.tabulates
            self._pointer = context.make(
                "vir_model", lib.vir_model_compile, self.device._pointer, module, name, gradient
            )
            context.own(self, lib.vir_model_free, self._pointer, needs=self.device)
            self.columns: int = info.columns
            self.parameter_count: int = info.parameters
            self.dtype = np.dtype(f"f{lib.vir_type_get_size(info.precision)}")
            self._own_parameters = parameters_of(func)


class Dataset(Handle):
    """A table of events, with all that no parameter touches computed. Further arguments are the model's own."""

    def __init__(self, model: Model, table: ArrayLike, /, *ordered: object, **named: object) -> None:
        if not isinstance(model, Model):
            raise TypeError(f"a data set takes a Model, not a {type(model).__name__}")
        table = as_reals(table, model.dtype)
        if table.ndim != 2 or table.shape[1] != model.columns:
            raise ValueError(f"the table has the shape {table.shape}; it needs a row of {model.columns} for each event")
        self.model, self._events, self._context = model, len(table), model.device._context
        arguments = Arguments(model.device, model._own_parameters, ordered, named)
        inputs = model._pointer, address_of(table), len(table), arguments.pointer, len(arguments.values)
        self._pointer = self._context.make("vir_dataset", lib.vir_dataset_create, *inputs)
        self._context.own(self, lib.vir_dataset_free, self._pointer, needs=model)

    def __len__(self) -> int:
        return self._events

    def _call(self, function: Any, *first: object, parameters: ArrayLike) -> None:  # noqa: ANN401
        reals = as_reals(parameters, np.float64)
        self._context.call(function, *first, ffi.from_buffer("double[]", reals), reals.size)

    def _reduce(self, parameters: ArrayLike, reduction: Reduction, gradient: object) -> float:
        if reduction not in REDUCTIONS:
            raise ValueError(f"the reduction is {reduction!r}; it must be one of {', '.join(REDUCTIONS)}")
        total = ffi.new("double *")
        self._call(lib.vir_dataset_reduce, total, gradient, self._pointer, REDUCTIONS[reduction], parameters=parameters)
        return float(total[0])

    def sum(self, parameters: ArrayLike, reduction: Reduction = "sum") -> float:
        """The weighted sum of the events' values or of their logarithms. "positive" checks that each is."""
        return self._reduce(parameters, reduction, ffi.NULL)

    def sum_and_gradient(
        self, parameters: ArrayLike, reduction: Reduction = "sum"
    ) -> tuple[float, NDArray[np.float64]]:
        gradient = np.empty(self.model.parameter_count)
        return self._reduce(parameters, reduction, ffi.from_buffer("double[]", gradient)), gradient

    def values(self, parameters: ArrayLike) -> NDArray[Any]:
        """A row of reals for each event."""
        values = np.empty((len(self), lib.vir_model_get_output_count(self.model._pointer)), self.model.dtype)
        self._call(lib.vir_dataset_get_values, address_of(values), self._pointer, parameters=parameters)
        return values
