"""Prints a kernel that is very long, or very deep: long_kernels.py chain|returns|nest|queue COUNT."""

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


def queue(count):
    """A uniform loop with a barrier, then one in which the lane's id moves through all the carried values."""
    yield "%turns = while true carry(%j = 0) { barrier"
    yield f"%next = add %j, 1  %more = lt %next, {count}  yield %more, %next }}"
    results = ", ".join(f"%r{k}" for k in range(count))
    inits = ", ".join(f"%c{k} = 7" for k in range(count))
    nexts = ", ".join(f"%c{k}" for k in range(1, count))
    yield f"{results} = for %k = 0 to %turns carry({inits}) {{ yield {nexts}, %i }}"
    yield "store %out[%i], %r0"


shape = {"chain": chain, "returns": returns, "nest": nest, "queue": queue}[sys.argv[1]]
print("kernel @k(%out: out u32[2]) workgroup(2) {", "%i = global_id.x", *shape(int(sys.argv[2])), "}", sep="\n")
