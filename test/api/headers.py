# Each public header compiles on its own, as C11 and as C++, and so does the macro for its options. The reference
# lists each of its functions.
# RUN: %python %s %root/include %cc -x c -std=c11
# RUN: %python %s %root/include %cxx -x c++ -std=c++11
import re
import subprocess
import sys
from pathlib import Path

include = Path(sys.argv[1])
headers = sorted(include.glob("vir/*.h"))
assert headers
reference = (include.parent / "docs/api.md").read_text()
for header in headers:
    text = f"#include <vir/{header.name}>\n"
    for macro, struct in re.findall(r"#define (\w+_INIT) \{sizeof\((\w+)\)", header.read_text()):
        text += f"{struct} my_{struct} = {macro};\n"
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-Wno-unused-command-line-argument", "-fsyntax-only"]
    subprocess.run([*sys.argv[2:], *flags, f"-I{include}", "-"], input=text.encode(), check=True)
    for function in re.findall(r"^VIR_API [^(]*?(\w+)\(", header.read_text(), re.M):
        assert f"`{function}`" in reference, function
    assert header.name == "vir.h" or f'"vir/{header.name}"' in (include / "vir/vir.h").read_text(), header
