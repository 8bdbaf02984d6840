# Calls each function of the public headers with good arguments, and then with each pointer NULL and each size of
# options wrong. None may crash. One that has a status must refuse, unless the pointer may be NULL.
# RUN: %python %s %root/include > %t.c
# RUN: %cc %t.c -I%S/Inputs -I%root/include -L%build -lvir-llvm -Wl,-rpath,%build,--allow-shlib-undefined -o %t && %t
import re
import sys
from pathlib import Path

BY_TYPE = {
    "vir_context *": "context", "vir_module *": "module", "vir_target *": "gpu", "vir_type *": "f32",
    "vir_func *": "vir_module_get_first_func(module)", "vir_value *": "value", "vir_builder *": "builder",
    "vir_region *": "vir_func_get_body(vir_module_get_first_func(module))",
    "vir_value **": "(vir_value *[]){value, value, value}",
    "vir_bit_struct_builder *": "bits", "vir_device *": "device", "vir_executable *": "executable",
    "vir_sequence *": "sequence", "vir_model *": "model", "vir_dataset *": "dataset", "vir_spirv *": "spirv",
    "vir_library *": "library", "vir_weights *": "&weights", "vir_argument *": "&argument", "char *": '"k"',
    "vir_writer": "discard", "vir_diagnostic_handler": "count_report", "vir_pass_callback": "keep", "visitor": "visit",
    "vir_reduce_test": "reject",
}  # fmt: skip
BY_NAME = {"digits": "digits", "element": "digits", "compute": "NULL", "word_bits": "32", "from": "(void *)other_room"}
ON_HOST = {"module": "cpu_module", "target": "NULL"}
BY_FUNCTION = {
    "vir_module_read": {"bytes": "source", "size": "sizeof source - 1"},
    "vir_format_read": {"bytes": "format_source", "size": "sizeof format_source - 1"},
    "vir_disassemble": {"bytes": "spirv->words", "size": "spirv->word_count * 4"},
    "vir_type_parse": {"text": '"u8"'}, "vir_target_parse": {"text": '"cpu"'}, "vir_literal_parse": {"text": '"1"'},
    "vir_literal_print": {"out": "room"}, "vir_value_print_mnemonic": {"out": "room"},
    "vir_module_run_passes": {"passes": '"dce"'}, "vir_emit_llvm": ON_HOST, "vir_emit_library": ON_HOST,
    "vir_emit_spirv": {"module": "gpu_module"}, "vir_model_compile": {"module": "model_module"},
    "vir_dataset_create": {"count": "0"}, "vir_bit_struct_add": {"type": "digits"},
    "vir_bit_struct_end_shared": {"builder": "shared_bits"}, "vir_quant_int": {"bits": "8"},
    "vir_copy_rows": {"first": "0", "from": "&(vir_weights){weights.format, 1, 1, room + 64, 3}"},
    "vir_dataset_reduce": {"reduction": "VIR_REDUCE_SUM"},
    "vir_builder_finish": {"builder": "vir_builder_create(context, NULL)"},
    "vir_builder_begin_for": {"from": "value"}, "vir_builder_op": {"mnemonic": '"neg"', "type": "NULL"},
    "vir_builder_literal": {"type": '"u32"'}, "vir_builder_begin_func": {"kind": '"func"'},
}  # fmt: skip
MAY_BE_NULL = {"options", "data", "grid", "milliseconds", "gradient", "compute", "entry", "index"}
MAY_ALSO_BE_NULL = {
    "vir_module_find_entry name", "vir_model_compile name", "vir_dataset_create arguments", "vir_repack target",
    "vir_emit_llvm target", "vir_emit_library target",
}  # fmt: skip
# These work only where there is a driver or a translator.
MAY_FAIL = {"vir_device_open_vulkan", "vir_vulkan_list_devices", "vir_emit_opencl"}


def declarations():
    for header in sorted(Path(sys.argv[1]).glob("vir/*.h")):
        text = re.sub(r"void \(\*(\w+)\)\([^)]*\)", r"visitor \1", header.read_text())
        for result, name, params in re.findall(r"^VIR_API ([^(]*?)(\w+)\(([^)]*)\);", text, re.M):
            params = re.sub(r"(\w+)\[\w+\]", r"*\1", re.sub(r"\bconst\b ?", "", params))
            yield (
                result.strip(),
                name,
                [(kind.strip(), name) for kind, name in re.findall(r"\s*([^,]*[ *])(\w+)", params)],
            )


def good(function, kind, name):
    if name == "options":
        return f"&({kind[:-2]}){kind[:-2].upper()}_INIT"
    known = BY_FUNCTION.get(function, {}).get(name) or BY_NAME.get(name) or BY_TYPE.get(kind)
    return known or ("(void *)room" if "*" in kind else "1")


def expectations(result, function, params):
    def call(index=None, bad=None):
        return f"{function}({', '.join(bad if i == index else good(function, *p) for i, p in enumerate(params))})"

    def succeeds(text):
        return f"{text} == VIR_OK" if result == "vir_status" and function not in MAY_FAIL else f"({text}, true)"

    yield succeeds(call())
    for index, (kind, name) in enumerate(params):
        if "*" not in kind and kind not in BY_TYPE:
            continue
        if result != "vir_status" or name in MAY_BE_NULL or f"{function} {name}" in MAY_ALSO_BE_NULL:
            yield succeeds(call(index, "NULL"))
        else:
            # Without its handle, a call has no context to tell.
            yield f"{call(index, 'NULL')} != VIR_OK && reports {'<=' if kind.startswith('vir_') else '=='} 1"
        if name == "options":
            for size in "0", "3", f"sizeof({kind[:-2]}) + 8":
                yield f"{call(index, f'&({kind[:-2]}){{{size}}}')} == VIR_ERROR_USAGE && reports == 1"


functions = list(declarations())
assert len(functions) > 100
print('#include "fixture.h"\nint main(void) {\n  if (set_up())\n    return 2;')
for declaration in functions:
    for condition in expectations(*declaration):
        print(f"  EXPECT(({condition}));")
print("  _exit(failures != 0);\n}")
