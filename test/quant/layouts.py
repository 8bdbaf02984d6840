# Random bit structs: loads, rows of stores and atomic adds give the same bits before and after lowering.
# RUN: %python %s 25 %if llvm %{ cpu %}

import random
import sys

import numpy as np
from agreement import check

LANES = 77
EDGES = [0, 1, -1, 0.5, -0.5, 1.5, 2.5, 1e-45, 1e-38, 2e-38, 3e38, -3e38, np.inf, -np.inf, 1 - 2**-24, 65535.5]


def digits(rng, most):
    signed = most > 1 and rng.random() < 0.6
    bits = rng.randint(1 + signed, most if signed else max(most - 1, 1))
    return f"q{'i' if signed else 'u'}{bits}", bits


def field(rng, room, first):
    """Text, bits, the number of members, and each value's member and compute type."""
    kind = rng.choice(["int", "fixed", "float", "shared"] if room >= 8 else ["int", "fixed"])
    if kind == "int":
        (name, bits), compute = digits(rng, room), rng.choice(["u8", "i16", "u32", "i32", "i64", "u64"])
        return f"{name}({compute})", bits, 1, [(first, compute)]
    if kind == "fixed":
        (name, bits), compute = digits(rng, min(room, 32)), rng.choice(["f32", "f64"])
        return f"qfx({name}, {compute}, {rng.choice([1, 0.1, 2**-7, 3])})", bits, 1, [(first, compute)]
    count = 1 if kind == "float" else rng.randint(2, 3)
    exponent = rng.randint(1, min(8, room - 2 * count))
    parts = [digits(rng, min(24, (room - exponent) // count)) for _ in range(count)]
    text = ", ".join(f"qfl({name}, {exponent})" for name, _ in parts)
    values = [(first + 1 + i, "f32") for i in range(count)]
    return f"shared({text})" if count > 1 else text, exponent + sum(bits for _, bits in parts), count + 1, values


def layout(rng, word):
    fields, values, members, room = [], [], 0, word
    while room and len(fields) < 4:
        text, bits, count, added = field(rng, room, members)
        fields, values, members, room = [*fields, text], values + added, members + count, room - bits
    return f"bits{word}({', '.join(fields)})", values


def kernel(rng, struct, values):
    """Loads every member, stores some in a row, and adds to one. `seen` gets all that was read."""
    is_owned = rng.random() < 0.5
    lines = [
        "%id = global_id.x",
        "%i = add %id, 0" if is_owned else "%i = xor %id, 1",
        f"%ok = lt %id, {LANES - 1}",
        "if %ok {",
    ]

    def note(name, compute, row):
        if compute[0] == "f":
            lines.append(f"%{name}.c = canonical %{name}  %{name}.b = bitcast %{name}.c : u{compute[1:]}")
        lines.append(f"%{name}.w = convert %{name}{'.b' * (compute[0] == 'f')} : u64")
        lines.append(f"%{name}.at = add %id, {row * LANES}  store %seen[%{name}.at], %{name}.w")

    for row, (member, compute) in enumerate(values):
        source = "%reals" if compute[0] == "f" else "%integers"
        lines.append(f"%m{member} = member %words, {member}  %old{member} = load %m{member}[%i]")
        lines.append(f"%at{member} = add %id, {row * LANES}  %raw{member} = load {source}[%at{member}]")
        lines.append(f"%new{member} = convert %raw{member} : {compute}")
        note(f"old{member}", compute, row)
    stored = values if rng.random() < 0.4 else rng.choices(values, k=rng.randint(0, len(values)))
    lines += [f"store %m{member}[%i], %new{member}" for member, _ in stored]
    if rng.random() < 0.5:
        member, compute = rng.choice(values)
        # Infinities of both signs would make a NaN, whose bits are open.
        lines.append(f"%less = min %new{member}, 100  %some = max %less, {0 if compute[0] == 'u' else -100}")
        lines.append(f"%before = atomic.add %m{member}[%i], %some")
        note("before", compute, len(values))
    buffers = f"%words: inout {struct}[], %reals: inout f32[], %integers: inout i64[], %seen: inout u64[]"
    return "\n".join([f"kernel @k({buffers}) workgroup(16) max_grid(0, 1, 1) {{", *lines, "}}"])


for seed in range(int(sys.argv[1])):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    word = rng.choice([8, 16, 32, 64, 64])
    struct, values = layout(rng, word)
    count = LANES * (len(values) + 1)
    reals = np.ldexp(numbers.normal(size=count), numbers.integers(-1, 2, count) * numbers.integers(0, 40, count))
    reals = np.where(numbers.random(count) < 0.3, numbers.choice(EDGES, count), reals)
    buffers = {
        "words": np.frombuffer(numbers.bytes(LANES * word // 8), f"u{word // 8}"),
        "reals": reals.astype(np.float32).view(np.uint32),
        "integers": np.frombuffer(numbers.bytes(8 * count), np.uint64),
        "seen": np.zeros(count, np.uint64),
    }
    check(kernel(rng, struct, values), buffers, cpu="cpu" in sys.argv)
