"""Modules that grow along one axis: ops, depth, buffers or kernels. Each takes its size, and runs with no arguments."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from vir0.datatypes import U32
from vir0.expressions import Var, invocation_id
from vir0.program import Buffer, Program, output
from vir0.statements import Stmt, assign, if_, let, loop

NO_WIRE = "text", "cpu", "vulkan"
EVENTS = "--values=events=0.5,0.25", "--values=parameters=0.5,0.75", "--gradient"


@dataclass(frozen=True)
class Case:
    name: str
    make: Callable[[int], str | bytes]
    size: int  # The smaller one.
    routes: Sequence[str] = (*NO_WIRE, "wire")
    arguments: Sequence[str] = ()


def each(count: int, pattern: str) -> str:
    """In the pattern, # counts from 0 and $ from 1."""
    return "".join(pattern.replace("#", str(k)).replace("$", str(k + 1)) + "\n" for k in range(count))


def listed(count: int, pattern: str) -> str:
    return ", ".join(each(count, pattern).splitlines())


def kernel(body: str, params: str = "", name: str = "k") -> str:
    """%n is 1 in all lanes, and %m is 0 or 1, but the compiler knows neither."""
    return f"""kernel @{name}(%out: out u32[64], %zero: out u32[65536]{params and ", "}{params})
        workgroup(64) float(flush) {{
      %i = global_id.x  %z = load %zero[0]  %n = add %z, 1  %m = and %i, %n  %v0 = add %i, %n
      {body}
    }}\n"""


def chain(step: str, head: str = "", params: str = "") -> Callable[[int], str]:
    """The step makes %v$ of %v#."""
    return lambda n: kernel(f"{head}\n{each(n, step)} store %out[%i], %v{n}", params)


def floats(step: str) -> Callable[[int], str]:
    return lambda n: kernel(f"%f0 = convert %i : f32 {each(n, step)} %r = convert %f{n} : u32  store %out[%i], %r")


def carried(n: int) -> str:
    """The lane's id moves through all the carried values, one a turn."""
    head = f"{listed(n, '%r#')} = for %k = 0 to %n carry({listed(n, '%c# = #')})"
    return kernel(
        f"{head} {{ yield {listed(n - 1, '%c$')}, %i }} {each(n, '%v$ = add %v#, %r#')} store %out[%i], %v{n}"
    )


def live(between: str) -> Callable[[int], str]:
    """All values are made first, and used last."""
    make, use = "%a# = add %i, #  %w# = load %out[%a#]", "%v$ = add %v#, %w#"
    return lambda n: kernel(f"{each(n, make)} barrier {each(n, between)} {each(n, use)} store %out[%i], %v{n}")


def inside(head: str, step: str) -> Callable[[int], str]:
    """A chain as the body of a loop."""
    return lambda n: kernel(
        f"%r = for %k = 0 to {head} carry(%s0 = %i) {{ {each(n, step)} yield %s{n} }} store %out[%i], %r"
    )


def nest(opening: str, closing: str = "}", core: str = "") -> Callable[[int], str]:
    """Each level has some work of its own."""
    work = " %a# = mul %v#, 3  %b# = xor %a#, %n  %v$ = add %b#, #  store %out[%i], %v$"
    return lambda n: kernel(each(n, opening + work) + core + "".join(reversed(each(n, closing).splitlines(True))))


def nested_sums(n: int) -> str:
    opening = each(n, "%r# = for %k# = 0 to %n carry(%s# = %v#) { %a# = mul %s#, 3  %v$ = add %a#, %k#")
    closing = "".join(f"yield %r{k} }}\n" for k in range(n - 1, 0, -1))
    return kernel(f"{opening} yield %v{n} }} {closing} store %out[%i], %r0")


def calls(n: int) -> str:
    funcs = each(n, "func @f#(%x: u32) -> u32 { %a = mul %x, %x  %b = add %a, $  return %b }")
    return funcs + chain("%v$ = call @f#(%v#)")(n)


def nested_calls(n: int) -> str:
    funcs = each(n, "func @f$(%x: u32) -> u32 { %a = mul %x, %x  %b = call @f#(%a)  %c = add %b, %x  return %c }")
    return "func @f0(%x: u32) -> u32 { return %x }" + funcs + kernel(f"%r = call @f{n}(%v0)  store %out[%i], %r")


def buffers(step: str, element: str = "u32") -> Callable[[int], str]:
    return lambda n: chain(step, params=listed(n, f"%b#: out {element}[64]"))(n)


def program(body: str) -> str:
    return f"program @main(%out: out u32[64], %zero: out u32[65536]) {{ {body} }}\n"


ADD = "%a = load %out[%i]  %b = add %a, %v0  store %out[%i], %b"


def kernels(n: int) -> str:
    return each(n, kernel(ADD, name="k#")) + program(each(n, "launch @k#(%out, %zero) grid(1, 1, 1)"))


def launches(step: str) -> Callable[[int], str]:
    return lambda n: kernel(ADD) + program(each(n, step))


def shared_funcs(n: int) -> str:
    """Each kernel has a func of its own."""
    func = "func @f#(%x: u32) -> u32 { %a = mul %x, $  return %a }"
    one = kernel("%r = call @f#(%v0)  store %out[%i], %r", name="k#")
    return each(n, func + one) + program("launch @k0(%out, %zero)")


def model(body: str, name: str = "m") -> str:
    return f"model @{name}() columns(1) parameters(2) {{ %v0 = column 0 : f64  %p = parameter 0 {body} }}\n"


def formula(step: str) -> Callable[[int], str]:
    return lambda n: model(f"%q = parameter 1 {each(n, step)} return %v{n}")


def models(n: int) -> str:
    return each(n, model("%r = mul %v0, %p  return %r", "m#"))


def matmuls(n: int) -> str:
    block = "type W = format(32 values) { d = f16  q = i8 (32)  value = d * q }\n"
    one = """kernel @k#(%w: in repacked<W>[], %x: in f32[], %y: out f32[]) {
      %sum = matmul.int8 %w, %x, 16, 32, 1  %row = global_id.x  store %y[%row], %sum }"""
    return block + each(n, one) + kernel(ADD)


def wire(statements: Callable[[Buffer, Sequence[Var]], Iterable[Stmt]]) -> Callable[[int], bytes]:
    """A wire file's variables are assigned to, so its reader must find what each region changes."""

    def make(n: int) -> bytes:
        out, variables = output("out", U32, 64), [Var(f"v{k}") for k in range(n)]
        lets = [let(v, invocation_id()) for v in variables]
        stores = [out.store(invocation_id(), out[invocation_id()] + v) for v in variables]
        return Program([out], [*lets, *statements(out, variables), *stores], (64, 1, 1)).encode()

    return make


def wire_nest(out: Buffer, variables: Sequence[Var]) -> list[Stmt]:
    body: list[Stmt] = []
    for v in variables:
        body = [if_(v < 40, assign(variables[0], variables[0] * 3 + v), out.store(invocation_id(), v), *body)]
    return body


def wire_buffers(n: int) -> bytes:
    outputs = [output(f"b{k}", U32, 64) for k in range(n)]
    return Program(outputs, [b.store(invocation_id(), k) for k, b in enumerate(outputs)], (64, 1, 1)).encode()


IF = "%c# = lt %v#, $  %v$ = if %c# { store %out[%i], #  yield %n } else { %a# = add %v#, 3  yield %a# }"
LOOP = "%v$ = for %k# = 0 to END carry(%s# = %v#) { %a# = mul %s#, %s#  %b# = add %a#, %k#  yield %b# }"
BARRIER = "store %s[%i], %v#  barrier  %a# = xor %i, 1  %b# = load %s[%a#]  barrier  %v$ = add %b#, %i"
QUANT = "store %q[%i], %v#  %a# = load %q[%i]  %v$ = add %a#, %i"
DOT = "%a# = shr %v#, 8  %b# = and %a#, 255  %c# = and %i, 255  %d# = mul %b#, %c#  %v$ = add %v#, %d#"
BRANCH = "%c# = lt %v#, %q  %v$ = if %c# { %a# = mul %v#, %p  yield %a# } else { yield %q }"
WHILE = "%w# = while true carry(%t# = 0) {"

CASES = [
    Case("ops.integers", chain("%a# = mul %v#, %v#  %v$ = add %a#, $"), 2000),
    Case("ops.sum", chain("%v$ = add %v#, %i"), 4000),
    Case("ops.fields", chain(DOT), 800),
    Case("ops.floats", floats("%a# = mul %f#, 0.5  %f$ = add %a#, $.0"), 2000),
    Case("ops.math", floats("%f$ = tanh %f#"), 100),
    Case("ops.loads", chain("%a# = add %i, #  %b# = load %zero[%a#]  %v$ = add %v#, %b#"), 500),
    Case("ops.stores", chain("store %out[%i], %v#  %a# = load %out[%i]  %v$ = add %a#, %i"), 500),
    Case("ops.ifs", chain(IF), 400),
    Case("ops.returns", chain("%v$ = add %v#, %i  store %out[%i], %v$  %c# = eq %v$, #  if %c# { return }"), 300),
    Case("ops.loops", chain(LOOP.replace("END", "%n")), 400),
    Case("ops.divergent_loops", chain(LOOP.replace("END", "%m")), 300),
    Case("ops.short_loops", chain(LOOP.replace("END", "4")), 300),
    Case("ops.loop_body", inside("%n", "%a# = mul %s#, %s#  %s$ = add %a#, %k"), 1500),
    Case("ops.loop_loads", inside("99", "%a# = add %k, #  %b# = load %zero[%a#]  %s$ = add %s#, %b#"), 400),
    Case("ops.carried", carried, 1000),
    Case("ops.barriers", chain(BARRIER, "%s = shared 64 : u32[]"), 150),
    Case("ops.live_values", live("store %zero[3], #  barrier"), 150),
    Case("ops.subgroups", chain("%a# = subgroup_reduce.add %v#  %v$ = xor %a#, %i"), 100, NO_WIRE),
    Case("ops.atomics", chain("%a# = atomic.add %zero[3], %i  %v$ = add %v#, %i"), 500),
    Case("ops.quant", chain(QUANT, "%q = member %w, 1", "%w: out bits32(qu5, qu11)[64]"), 300, NO_WIRE),
    Case("ops.quant_array", chain(QUANT, params="%q: out array32(qu4, 8)[64]"), 100, NO_WIRE),
    Case("ops.calls", calls, 1000),
    Case("ops.launches", launches("launch @k(%out, %zero) grid(1, 1, 1)"), 1000, NO_WIRE),
    Case("ops.model", formula("%a# = mul %v#, %p  %v$ = add %a#, %q"), 300, NO_WIRE, EVENTS),
    Case("ops.model_ifs", formula(BRANCH), 100, NO_WIRE, EVENTS),
    Case("ops.wire_ifs", wire(lambda _, vs: (if_(v < 9, assign(v, v * 3)) for v in vs)), 300),
    Case("ops.wire_loops", wire(lambda out, vs: (loop(Var("k"), 0, out.length(), assign(v, v * 3)) for v in vs)), 200),
    Case("depth.ifs", nest("%c# = ne %v#, # if %c# {"), 25, NO_WIRE),
    Case("depth.uniform_ifs", nest("%u# = mul %n, $  %c# = ne %u#, # if %c# {", core="barrier"), 25, NO_WIRE),
    Case("depth.loops", nest("for %k# = 0 to %n {"), 25, NO_WIRE),
    Case("depth.divergent_loops", nest("for %k# = 0 to %m {"), 25, NO_WIRE),
    Case("depth.whiles", nest(WHILE, "%e# = lt %t#, %z  yield %e#, %n }"), 25, NO_WIRE),
    Case("depth.barriers", nest("for %k# = 0 to %n { barrier"), 25, NO_WIRE),
    Case("depth.returns", nest("for %k# = 0 to %n { %c# = eq %v#, # if %c# { return }"), 25, NO_WIRE),
    Case("depth.sums", nested_sums, 25, NO_WIRE),
    Case("depth.calls", nested_calls, 200),
    Case("depth.wire", wire(wire_nest), 5),
    Case("buffers.params", buffers("%a# = load %b#[%i]  %v$ = add %v#, %a#  store %b#[%i], %v$"), 300),
    Case("buffers.bytes", buffers("%a# = convert %v# : u8  store %b#[%i], %a#  %v$ = add %v#, %i", "u8"), 200, NO_WIRE),
    Case("buffers.atomics", buffers("%a# = atomic.add %b#[%m], %i  %v$ = add %v#, %i"), 200),
    Case("buffers.shared", chain("%s# = shared 64 : u32[]  store %s#[%i], %v#  %v$ = load %s#[%i]"), 300),
    Case("buffers.temporaries", launches("%t# = alloc 64 : u32[]  launch @k(%t#, %zero) grid(1, 1, 1)"), 500, NO_WIRE),
    Case("buffers.wire", wire_buffers, 300),
    Case("kernels.launched", kernels, 100, NO_WIRE),
    Case("kernels.with_funcs", shared_funcs, 100, NO_WIRE),
    Case("kernels.models", models, 20, NO_WIRE, (*EVENTS, "--program=m0")),
    Case("kernels.matmuls", matmuls, 5, NO_WIRE, ("--program=k",)),
]
