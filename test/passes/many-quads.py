# RUN: %python %s | vir-opt - --target=cpu:znver3 --passes=prove-bounds,vectorize,simplify,dce \
# RUN:   | FileCheck %s --implicit-check-not=gather
# CHECK-COUNT-400: gather_quad.inbounds
"""Every load of many records finds its quad, however full the table of loads is."""

print("task @k(%a: in u32[4096], %out: out u32[8]) gang(8) { lanes %id = 0 to 8 {  %sum0 = add %id, 0")
for i in range(400):
    record, field = divmod(i, 4)
    if field == 0:
        print(f"%first{record} = mul %id, {record + 4}")
    print(f"%at{i} = add %first{record}, {field}  %x{i} = load %a[%at{i}]  %sum{i + 1} = xor %sum{i}, %x{i}")
print("store %out[%id], %sum400 } }")
