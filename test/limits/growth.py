# RUN: %python %s
"""What would grow past the limits on values is refused, by inlining before it is built. Unrolling has a budget."""

from capped import accepted, each, limit, refused

MOST_WRITTEN = 1 << 21
TOO_MUCH = f"takes the module past the limit of {MOST_WRITTEN} values"
PIPELINES = "vir-opt --passes=pipeline", "vir-opt --passes=pipeline --target=vulkan1.3+f64"


def weighing(weight):
    """The func has 1,023 values with its end, each call is one more, and so is the kernel's end."""
    calls, rest = divmod(weight - 1024, 1024)
    return f"func @f() {{ {'barrier ' * 1022} }} kernel @k() {{ {'call @f() ' * calls} {'barrier ' * rest} }}"


def doubling(count):
    step = "func @f$(%x: u32) -> u32 { %a = call @f#(%x)  %b = call @f#(%a)  return %b }"
    return "func @f0(%x: u32) -> u32 { %y = mul %x, %x  return %y }\n" + each(count, step)


def caller(name, level):
    return f"kernel @{name}(%a: inout u32[1]) {{ %x = load %a[0]  %y = call @f{level}(%x)  store %a[0], %y }}"


limit(weighing, MOST_WRITTEN, TOO_MUCH)
accepted(weighing(MOST_WRITTEN), "vir-opt --passes=inline")
refused(f"kernel @k() {{ {'barrier ' * 8_000_000} }}", TOO_MUCH)
refused(f"func @f() {{ return {'0,' * 30_000_000} 0 }}", f"longer than the limit of {MOST_WRITTEN}")

for command in "vir-opt", "vir-run - --backend=interp":
    refused(doubling(60) + caller("k", 60), f"inlining this call of 'f17' in 'f18' {TOO_MUCH}", command, 512)
refused(doubling(16) + each(10_000, caller("k#", 16)), "inlining this call of 'f16' in 'k3'", mebibytes=512)
empty = "func @f0() {}" + each(60, "func @f$() { call @f#()  call @f#() }")
refused(empty, TOO_MUCH, mebibytes=512)
wide = f"func @f(%x: f64) {{ %v = cvector {each(60_000, '%x', ', ')} }}"
refused(wide + f"kernel @k(%x: f64) {{ {'call @f(%x) ' * 100_000} }}", TOO_MUCH, mebibytes=512)

# A chain of calls is no tree.
chain = doubling(0) + each(30_000, "func @f$(%x: u32) -> u32 { %a = add %x, 1  %b = call @f#(%a)  return %b }")
lowered = accepted(chain + caller("k", 30_000), PIPELINES[0])
assert b"[900000000]" in accepted(lowered, "vir-run - --backend=interp --values a=0")
accepted(chain, "vir-opt --passes=simplify,dce,hoist,unroll")

# Inlining leaves the remarks out of the source's order, and each is told with its line.
far = "func @far(%a: in u32[], %i: u32) -> u32 { %x = load %a[%i]  return %x }"
hops = each(2000, "%j# = call @far(%a, %i#)  %i$ = load %a[%j#]")
hopping = f"kernel @k(%a: in u32[], %b: out u32[]) workgroup(64) {{ %i0 = global_id.x {hops} store %b[%i0], %i2000 }}"
accepted(far + "\n" * 30_000_000 + hopping, PIPELINES[0] + " --remarks")

loops = each(60, "%r# = for %k# = 0 to 4 carry(%s$ = %s#) {")
ends = "".join(f"yield %r{k} }}" for k in range(59, 0, -1))
nest = f"{loops} %next = mul %s60, %s0  yield %next }} {ends}"
for pipeline in PIPELINES:
    lowered = accepted(f"kernel @k(%a: out u32[1], %s0: u32) {{ {nest} store %a[0], %r0 }}", pipeline)
    assert lowered.count(b"\n") < 10_000
    lowered = accepted(f"model @m() columns(1) {{ %s0 = column 0 : f64  {nest} return %r0 }}", pipeline)
    assert lowered.count(b"\n") < 200_000

sines = f"func @f(%x0: f32) -> f32 {{ {each(100, '%x$ = sin %x#')} return %x100 }}"
small = "kernel @k#(%a: inout f32[1]) { %x = load %a[0]  %y = call @f(%x)  store %a[0], %y }"
refused(sines + each(5000, small), "past the limit of 8388608 values", "vir-opt --passes=inline,expand-math", 2560)
