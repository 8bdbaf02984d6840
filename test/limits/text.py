# RUN: %python %s
"""A module at each limit of the IR is accepted, and one past it is refused."""

from capped import accepted, each, limit, refused

HUGE = 2**32 - 1
INFER = "vir-opt --passes=infer-shapes,lower-shapes"
INTERPRET = "vir-run - --backend=interp"


def kernel(body="", params="", attributes=""):
    return f"kernel @k({params}) {attributes} {{ {body} }}"


def nest(kind, depth):
    return f"{kind} @k(%c: bool) {{" + "if %c {" * depth + "}" * (depth + 1)


def block(fields, values=32, size=""):
    return f"type T = format({values} values{size}) {{ d = f16 {fields} value = d * q }}"


def table(entries):
    levels = each(entries, "#", ", ")
    return f"type T = format(32 values) {{ d = f16  q = u8 (32)  levels = table({levels})  value = d * levels[q] }}"


limit(lambda size: kernel().ljust(size), 64 << 20, "limit of 67108864 bytes")
limit(lambda depth: nest("kernel", depth), 256, "limit of 256", beyond=[1_000_000])
limit(lambda depth: nest("task", depth), 1536, "limit of 1536", beyond=[1_000_000])
limit(lambda n: each(n, "func @f#() {}"), 1 << 17, "limit of 131072 functions")
limit(lambda n: kernel(params=each(n, "%p#: u8", ",")), 1 << 17, "more parameters than the limit of 131072")
limit(lambda n: kernel(params=f"%a: in u8x{n}[]"), 256, "256", beyond=[HUGE])
limit(lambda n: kernel(attributes=f"workgroup({n})"), 1 << 16, "1 to 65536 lanes", beyond=[HUGE])
limit(lambda n: kernel(params=f"%a: in u8[{n}]"), 2**31 - 1, "the limit is 2147483647", beyond=[HUGE])
limit(
    lambda n: kernel(f"%a = shared 1 : u8[]  %b = shared {n - 1} : u8[]"), 64 << 20, "limit of 67108864", beyond=[2**31]
)
limit(lambda n: f"model @m() columns({n}) {{ return 1.0 }}", 1 << 20, "1048576", beyond=[HUGE])
limit(lambda n: f"model @m() parameters({n}) {{ return 1.0 }}", 1 << 20, "1048576", beyond=[HUGE])
limit(
    lambda n: kernel(f"%v = load_parts %a[0], 1 : cvector<f64, {n}>  store_parts %a[0], 1, %v", "%a: inout f64[]"),
    1 << 16,
    "65536",
    INFER,
    beyond=[HUGE],
)


def caching(reals):
    """Columns may overlap, so few of them can fill the cache."""
    vectors, rest = divmod(reals, 1 << 16)
    big = each(vectors, "%v# = column # : cvector<f64, 32768>  %z# = component %v#, 0  %big# = real %z#")
    terms = each(vectors, ", %big#", "") + each(rest, ", %x#", "")
    body = f"{big} {each(rest, '%x# = column # : f64')} %y = sum 1.0{terms}  return %y"
    return f"model @m() columns({1 << 17}) {{ {body} }}"


limit(caching, 1 << 20, "limit of 1048576 reals to the next", "vir-opt --passes=infer-shapes,lower-events")

ONE_GROUP = kernel("%i = global_id.x", attributes="workgroup(256) max_grid(1)")
accepted(ONE_GROUP, f"{INTERPRET} --grid={2**23}")
refused(ONE_GROUP, "2147483648", f"{INTERPRET} --grid={2**23 + 1}")

limit(lambda n: block(f"q = u4 ({n})", n), 1024, "1024", beyond=[HUGE])
limit(lambda n: block("q = u4 (32)", size=f", {n} bytes"), 8192, "8192", beyond=[HUGE])
limit(lambda n: block(f"q = u4 (32) {each(n - 2, 'f# = u8')}"), 8, "8 fields")
limit(lambda n: block(f"q = u{n} (32)"), 8, "")
limit(lambda n: block("q = " + each(n, "u1 (32)", " below ")), 8, "8")
limit(lambda n: block(f"q = u4 ({each(n, '2', ', ')})", 2**n), 5, "5")
limit(lambda n: block("q = u4 (32)", size=f", 18 {'+ 1 ' * (n - 1)} bytes"), 8, "8 planes")
limit(table, 256, "at most 256 entries")

# Only regions nest.
refused("type T = " + "bits32(" * 1_000_000, "types nest deeper")
refused("type T = " + "repacked<" * 1_000_000, "")
refused("type T = format(32 values) { q = u4 (32)  value = " + "(" * 1_000_000, "")
refused(kernel("%x = add " + "(" * 1_000_000), "")
