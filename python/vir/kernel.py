"""Compiled kernels, and sequences of their runs."""

from typing import Any

from ._native import Handle, Pointer, ffi, lib, to_c
from .arguments import Arguments, Parameter, parameters_of
from .device import Device, device_or_default
from .module import Source, module_in

__all__ = ["Kernel", "Parameter", "Sequence"]

Grid = int | tuple[int, ...] | None


def _grid(grid: Grid) -> Pointer:
    if grid is None:
        return ffi.NULL
    counts = grid if isinstance(grid, tuple) else (grid,)
    if not (1 <= len(counts) <= 3 and min(counts) >= 1):
        raise ValueError(f"the grid is {grid}; it must be one to three counts of workgroups, each at least 1")
    return ffi.new("uint32_t[3]", counts)


class Kernel(Handle):
    """A kernel or a program, compiled for a device, by default the CPU. `entry` names it if the source has several."""

    def __init__(self, source: Source, entry: str | None = None, *, device: Device | None = None) -> None:
        self.device = device_or_default(device)
        context = self.device._context
        with module_in(context, source) as module:
            self.parameters = parameters_of(context.make("vir_func", lib.vir_module_find_entry, module, to_c(entry)))
            self._pointer = context.make("vir_executable", lib.vir_compile, self.device._pointer, module, to_c(entry))
        context.own(self, lib.vir_executable_free, self._pointer, needs=self.device)

    def __call__(self, /, *ordered: object, grid: Grid = None, **named: object) -> Any:  # noqa: ANN401
        """Runs on the arrays themselves, and gives the `out` and `inout` ones: a tuple, unless there is just one.

        An `out` buffer must hold zeros. If its count is declared it may be left out. `grid` counts workgroups; by
        default there is a lane for each element of the longest result.
        """
        arguments = Arguments(self.device, self.parameters, ordered, named)
        self.device._context.run(self._pointer, arguments.pointer, len(self.parameters), _grid(grid))
        return arguments.results()


class Sequence(Handle):
    """Runs that are checked and recorded once, and replayed by one call. Each replay reads the buffers anew."""

    def __init__(self, device: Device | None = None) -> None:
        self.device = device_or_default(device)
        self._needs: list[object] = [self.device]
        self._pointer = self.device._context.make("vir_sequence", lib.vir_sequence_create, self.device._pointer)
        self.device._context.own(self, lib.vir_sequence_free, self._pointer, needs=self._needs)

    def add(self, kernel: Kernel, /, *ordered: object, grid: Grid = None, **named: object) -> Any:  # noqa: ANN401
        """Takes and gives what a call of the kernel does. The results get their values from each replay."""
        if not isinstance(kernel, Kernel):
            raise TypeError(f"a sequence takes a Kernel, not a {type(kernel).__name__}")
        if kernel.device is not self.device:
            raise ValueError("the kernel was compiled for another device than the sequence's")
        arguments = Arguments(self.device, kernel.parameters, ordered, named)
        run = kernel._pointer, arguments.pointer, len(kernel.parameters), _grid(grid)
        self._needs += kernel, arguments  # First, as Ctrl-C may come once the run is recorded.
        self.device._context.call(lib.vir_sequence_add_run, self._pointer, *run)
        return arguments.results()

    def replay(self) -> float:
        """Gives the seconds that it took, by the device's clock."""
        milliseconds = ffi.new("double *")
        self.device._context.call(lib.vir_sequence_replay, milliseconds, self._pointer)
        return float(milliseconds[0]) / 1e3
