# Nesting has a limit; length has none but the size of the input.
# RUN: %python %s

import subprocess


def vir_opt(text):
    return subprocess.run(["vir-opt"], input=text, capture_output=True, text=True, check=False)


def round_trip(text):
    first = vir_opt(text)
    assert first.returncode == 0, first.stderr
    assert vir_opt(first.stdout).stdout == first.stdout
    return first.stdout


def nested(depth):
    return "kernel @k(%c: bool) {" + "if %c {" * depth + "}" * (depth + 1)


assert round_trip(nested(256)).count("if") == 256
for depth in 257, 200_000:
    refused = vir_opt(nested(depth))
    assert refused.returncode == 1 and "nest deeper than the limit of 256" in refused.stderr
    assert len(refused.stderr) < 1000

same_names = "kernel @k(%c: bool) {" + "if %c { %a = neg 1 }\n" * 50_000 + "}"
assert "%a.49999 = neg 1" in round_trip(same_names)

chain = "".join(f"%v{i + 1} = add %v{i}, {i}\n" for i in range(50_000))
assert "%v50000 = add %v49999, 49999" in round_trip("kernel @k(%v0: u32) {" + chain + "}")

long_name = "n" * 100_000
assert long_name in round_trip(f"kernel @{long_name}() {{}}")
