"""Times OpenCL kernels that run one after another on the same buffers, and prints the times as JSON."""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import pyopencl as cl  # type: ignore[import-not-found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="+")
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--options", required=True, help="for the compiler")
    parser.add_argument("--buffers", type=Path, required=True, help="an .npz file, which the results replace")
    for name in "--groups", "--lanes", "--repetitions":
        parser.add_argument(name, type=int, required=True)
    options = parser.parse_args()

    context = cl.Context(dev_type=cl.device_type.CPU)
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    with np.load(options.buffers) as file:
        arrays = list(file.values())
    buffers = [cl.Buffer(context, cl.mem_flags.READ_WRITE, array.nbytes) for array in arrays]
    # The first build in a process also loads the compiler, which is no part of a program's compile time.
    cl.Program(context, "kernel void nothing() {}").build().nothing(queue, [1], [1]).wait()

    def run(kernels: list[cl.Kernel]) -> tuple[float, float]:
        """Gives the milliseconds in the kernels, and those around them."""
        for buffer, array in zip(buffers, arrays, strict=True):
            cl.enqueue_copy(queue, buffer, array)
        start = time.perf_counter()
        events = [kernel(queue, [options.groups * options.lanes], [options.lanes], *buffers) for kernel in kernels]
        queue.finish()
        inside = sum(event.profile.end - event.profile.start for event in events) / 1e6
        return inside, (time.perf_counter() - start) * 1e3 - inside

    start = time.perf_counter()
    program = cl.Program(context, options.source.read_text()).build(options.options)
    build_ms = (time.perf_counter() - start) * 1e3
    kernels = [cl.Kernel(program, name) for name in options.kernels]
    _, first_launch_ms = run(kernels)  # PoCL makes machine code once it knows the workgroup size.
    run_ms = min(run(kernels)[0] for _ in range(options.repetitions))

    for buffer, array in zip(buffers, arrays, strict=True):
        cl.enqueue_copy(queue, array, buffer)
    np.savez(options.buffers, *arrays)
    print(json.dumps({"compile_ms": build_ms + first_launch_ms, "run_ms": run_ms}))


if __name__ == "__main__":
    main()
