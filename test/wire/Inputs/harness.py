"""Reads and runs wire programs for the tests. BACKEND in the environment names the back end that runs them."""

import os
import struct
import subprocess
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path

from vir0 import datatypes
from vir0.primitives import sized
from vir0.program import Access, Buffer, Program, output
from vir0.statements import region

FORMATS = {"U8": "B", "I8": "b", "U16": "H", "I16": "h", "U32": "I", "I32": "i", "U64": "Q", "I64": "q"}
FORMATS |= {"BOOL": "I", "F16": "e", "BF16": "H", "F32": "f", "F64": "d", "VEC2U32": "2I", "VEC4U32": "4I"}
FORMATS = {getattr(datatypes, name): code for name, code in FORMATS.items()}


def pack(element, *values):
    """A value that is bytes stands for itself, and a tuple for a vector."""
    layout = struct.Struct("<" + FORMATS[element])
    return b"".join(v if isinstance(v, bytes) else layout.pack(*v if isinstance(v, tuple) else [v]) for v in values)


def words(*values):
    return pack(datatypes.U32, *values)


def kernel(buffers, *body, workgroup=(1, 1, 1)):
    return Program(buffers, [region("test", *body)], workgroup)


def read_all(files):
    """Gives the status and the text or the diagnostic for each program, or each file's bytes."""
    stream = b"".join(sized(file if isinstance(file, bytes) else file.encode()) for file in files)
    replies = subprocess.run(["vir-test-wire"], input=stream, stdout=subprocess.PIPE, check=True).stdout.split(b"\0")
    assert len(replies) == len(files) + 1
    return [(int(reply[-1:]), reply[:-2].decode(errors="replace")) for reply in replies[:-1]]


class ReaderTest(unittest.TestCase):
    def refused(self, *cases):
        """Each case is a file and a pattern for its error, which must also have an offset and a fix."""
        for (_, pattern), (status, text) in zip(cases, read_all([file for file, _ in cases]), strict=True):
            with self.subTest(pattern):
                self.assertEqual(status, 1, text[:500])
                self.assertRegex(text, r"(?s)^<input>:\+0x[0-9a-f]+: error: .*\nnote: .")
                self.assertRegex(text, pattern)

    def printed(self, *cases):
        """Each case is a file and a piece of its text, which must also read back to itself."""
        replies = read_all([file for file, _ in cases])
        again = read_all([text.encode() for _, text in replies])
        for (_, piece), (status, text), second in zip(cases, replies, again, strict=True):
            with self.subTest(piece):
                self.assertEqual(status, 0, text[:500])
                self.assertIn(piece, text)
                self.assertEqual(second, (0, text))


class RunTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.operands = defaultdict(list)

    def launch(self, program, grid, inputs, results=()):
        (self.folder / "program").write_bytes(program.encode())
        command = ["vir-run", self.folder / "program", f"--backend={os.environ['BACKEND']}"]
        command += [f"--grid={grid}"] if grid else []
        for name, data in inputs.items():
            (self.folder / f"{name}.in").write_bytes(data)
            command += ["--in", f"{name}={self.folder / name}.in"]
        for name in results:
            command += ["--out", f"{name}={self.folder / name}.out"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def results(self, program, grid=None, **inputs):
        """The bytes of each writable buffer, by name."""
        names = [buffer.name for buffer in program.buffers if buffer.access in (Access.READ_WRITE, Access.WRITE_ONLY)]
        done = self.launch(program, grid, inputs, names)
        self.assertEqual(done.returncode, 0, done.stderr)
        return {name: (self.folder / f"{name}.out").read_bytes() for name in names}

    def fails(self, pattern, program, grid=None, **inputs):
        done = self.launch(program, grid, inputs)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertRegex(done.stderr, pattern)

    def load(self, element, value):
        """An expression that loads `value` from an input of `stores`, so that nothing can fold it."""
        self.operands[element].append(value)
        return Buffer(f"in{element.tag}", element)[len(self.operands[element]) - 1]

    def stores(self, *cases, before=()):
        """Each case is the element of a buffer, an expression to store in it, and the value that it then holds."""
        outputs = [output(f"out{i}", element, 1) for i, (element, _, _) in enumerate(cases)]
        inputs = {f"in{element.tag}": pack(element, *values) for element, values in self.operands.items()}
        buffers = [Buffer(f"in{element.tag}", element) for element in self.operands] + outputs
        body = [out.store(0, value) for out, (_, value, _) in zip(outputs, cases, strict=True)]
        results = self.results(kernel(buffers, *before, *body), **inputs)
        for i, (element, _, expected) in enumerate(cases):
            with self.subTest(case=i, expected=expected):
                self.assertEqual(results[f"out{i}"].hex(), pack(element, expected).hex())
