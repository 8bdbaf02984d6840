# A file reads the same however an editor saved it, or is refused with the cause.
# RUN: %python %s

import subprocess

TEXT = "// Größe: 5 µm\nkernel @k(%a: inout u32[]) {\n  return\n  %x = load %a[0] // last\n}\n"


def read(data):
    done = subprocess.run(["vir-opt"], input=data, capture_output=True, check=False)
    return done.returncode, done.stdout, done.stderr.decode(errors="replace")


def variants(text):
    yield text.encode("utf-8-sig")
    yield text.encode("cp1252")
    yield text.replace("\n", "\r\n").encode()
    yield text.replace("\n", "\r").encode()
    yield text.replace(" ", "\t").encode()
    yield text.rstrip().encode()


clean = read(TEXT.encode())
assert clean[0] == 0 and b"%x = load %a[0]" in clean[1]
for data in variants(TEXT):
    assert read(data) == clean, data
for data in variants(TEXT.replace("load", "lode")):
    assert "<stdin>:4:8: error: unknown op" in read(data)[2], data

FORMAT = "type Q = format(2 values) { // ±1\n  q = i4 (2)\n  value = q\n}\n"
USER = "kernel @u(%w: in Q[]) {\n  %s = shared 5: u64[]\n  %t = shared 5:\nu64[]\n}\n"
clean = read((FORMAT + USER).encode())
assert clean[0] == 0
for first, second in zip(variants(FORMAT), variants(USER), strict=True):
    assert read(first + b"\n" + second) == clean, (first, second)

for data, message in [
    (TEXT.encode("utf-16"), "UTF-16"),
    (b"\xfe\xff" + TEXT.encode("utf-16-be"), "UTF-16"),
    (TEXT.encode("utf-16-le"), "UTF-16"),
    ('kernel @"Größe"() {}'.encode("cp1252"), "1:12: error: this string is not UTF-8"),
    (b"\x7fELF\x02\x01\x01\x00", "neither a wire file"),
    (b"VYR", "truncated"),
    (b"", "empty"),
]:
    status, output, error = read(data)
    assert (status, output) == (1, b"") and message in error, (data, error)

assert read(read(b"// No function.")[1])[0] == 0
