"""Runs kernels and models through vir-run, with NumPy arrays. The back ends are the script's arguments."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

BACKENDS = sys.argv[1:]


def run(source, backend, inputs, outputs, *options):
    """The arrays named in `outputs`."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["vir-run", "-", f"--backend={backend}", *options]
        for name, array in inputs.items():
            np.save(Path(folder, name), array)
            command.append(f"--in={name}={folder}/{name}.npy")
        command += [f"--out={name}={folder}/out-{name}.npy" for name in outputs]
        done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{backend}: {done.stderr}\n{source}"
        return [np.load(Path(folder, f"out-{name}.npy")) for name in outputs]


def tabulate(backend, inputs, lines, results, real="f64", attributes=""):
    """`inputs` maps each name to its type and to an array with a row for each event. Gives the complex `results`."""
    columns, header = [], []
    for name, (kind, array) in inputs.items():
        header.append(f"%{name} = column {sum(each.shape[1] for each in columns)} : {kind}")
        rows = np.ascontiguousarray(array).reshape(len(array), -1)
        columns.append(rows if kind == real else rows.astype(complex).view(float))
    table = np.hstack(columns).astype({"f32": np.float32, "f64": np.float64}[real])
    signature = f"model @m() columns({table.shape[1]}) precision({real}) tabulates {attributes}"
    source = "\n".join([signature + " {", *header, *lines, f"return {results}", "}"])
    return run(source, backend, {"events": table}, ["values"])[0].astype(float).reshape(len(table), -1).view(complex)


def reduce(source, backend, table, parameters, *options):
    """The sum, and its gradient if the options ask for that."""
    outputs = ["sum", "gradient"] if "--gradient" in options else ["sum"]
    return np.concatenate(run(source, backend, {"events": table, "parameters": parameters}, outputs, *options))


def assert_close(found, wanted, tolerance, what):
    """The error is relative to the largest in each row."""
    wanted = np.asarray(wanted).reshape(found.shape)
    bound = tolerance * np.abs(wanted).max(axis=-1, keepdims=True, initial=0)
    assert (np.abs(found - wanted) <= bound).all(), f"{what}:\n{found}\nexpected\n{wanted}"
