"""Prints a kernel that is very long, or very deep: long_kernels.py chain|returns|nest COUNT."""

import sys


def chain(count):
    yield "%v0 = add %i, 0"
    for k in range(count):
        yield f"%v{k + 1} = add %v{k}, %i"
    yield f"store %out[%i], %v{count}"


def returns(count):
    yield f"%last = mul %i, {count - 1}"
    for k in range(count):
        yield f"store %out[%i], {k}  %done{k} = eq %last, {k}  if %done{k} {{ return }}"


def nest(count):
    yield from (f"for %k{k} = 0 to %i {{" for k in range(count))
    yield "%old = atomic.add %out[%i], 1"
    yield "}" * count


shape = {"chain": chain, "returns": returns, "nest": nest}[sys.argv[1]]
print("kernel @k(%out: out u32[2]) workgroup(2) {", "%i = global_id.x", *shape(int(sys.argv[2])), "}", sep="\n")
