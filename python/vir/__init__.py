"""vir compiles kernels for the CPU and for Vulkan, and runs them on NumPy arrays. See docs/python.md."""

from ._native import Error, InputError, TargetError, TrapError, UsageError, version
from .device import Device, DeviceArray
from .formats import Format, Matrix, Weights
from .kernel import Kernel, Parameter, Sequence
from .model import Dataset, Model
from .module import Module

__version__ = version()
__all__ = [
    "Dataset",
    "Device",
    "DeviceArray",
    "Error",
    "Format",
    "InputError",
    "Kernel",
    "Matrix",
    "Model",
    "Module",
    "Parameter",
    "Sequence",
    "TargetError",
    "TrapError",
    "UsageError",
    "Weights",
]
