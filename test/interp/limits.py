# Long code needs little memory, and what would need too much memory or stack is refused before it runs.
#
# RUN: %python %s chain 2000 | vir-run - --backend=interp | FileCheck %s --check-prefix=CHAIN
# RUN: %python %s chain 2100 | not vir-run - --backend=interp 2>&1 | FileCheck %s --check-prefix=DEEP
# CHAIN: r = [2000]
# DEEP: error: calls and regions nest deeper than the interpreter's limit of 2048
#
# RUN: %python %s dying 3000 | vir-run - --backend=interp | FileCheck %s --check-prefix=DYING
# RUN: %python %s living 3000 | not vir-run - --backend=interp 2>&1 | FileCheck %s --check-prefix=LIVING
# DYING: r = [3000]
# LIVING: error: the live values of 'k' take {{[0-9]+}} bytes; the interpreter's limit is 1073741824

import sys

shape, count = sys.argv[1], int(sys.argv[2])
if shape == "chain":
    print("func @f0() -> u32 { return 0 }")
    for i in range(count):
        print(f"func @f{i + 1}() -> u32 {{ %x = call @f{i}()  %y = add %x, 1  return %y }}")
    print(f"kernel @k(%r: out u32[1]) {{ %x = call @f{count}()  store %r[0], %x }}")
else:
    print("kernel @k(%r: out u32[1]) workgroup(65536) { %v0 = local_id.x  %first = eq %v0, 0  if %first {")
    for i in range(count):
        print(f"%v{i + 1} = add %v{i}, 1")
    for i in range(count + 1) if shape == "living" else [count]:
        print(f"store %r[0], %v{i}")
    print("} }")
