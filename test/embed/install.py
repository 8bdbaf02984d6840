# An installed vir is moved, and then serves the examples by CMake and by pkg-config. Nothing leads back to its trees,
# and where the system lets a user have mounts of their own, those trees are hidden.
# RUN: %python %s %if unshare %{ hide %} %else %{ keep %} %root %build %cmake %cc
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

root, build, cmake = map(Path, sys.argv[2:5])
cc = sys.argv[5:]
HIDE = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
launcher = []


def run(*command, **environment):
    command = [*launcher, *command]
    done = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 0, (command, done.stdout)
    return done.stdout


def need_no_way_back(text):
    assert str(root) not in text and str(build) not in text, text


def check_libraries(prefix, libraries):
    headers = {path.name: path.read_text() for path in (prefix / "include/vir").iterdir()}
    declared = {name: set(re.findall(r"^VIR_API [^(]*?(\w+)\(", text, re.M)) for name, text in headers.items()}
    everything = set().union(*declared.values())
    for name, expected in ("vir", everything - declared["llvm.h"]), ("vir-llvm", everything):
        exported = set(run("nm", "-D", "--defined-only", "-j", libraries / f"lib{name}.so").split())
        exported -= {"__start_asan_globals", "__stop_asan_globals"}
        assert exported == expected, exported ^ expected
        assert f"soname: [lib{name}.so.0]" in run("readelf", "-d", libraries / f"lib{name}.so")
    assert "LLVM" not in run("readelf", "-d", libraries / "libvir.so")
    for path in [*libraries.glob("*.so"), *(prefix / "bin").iterdir()]:
        need_no_way_back(run("readelf", "-d", path))
    for path in [*libraries.rglob("*.cmake"), *libraries.rglob("*.pc")]:
        need_no_way_back(path.read_text())


def check_programs(folder):
    assert run(folder / "host") == "5 13 17\n"
    assert run(folder / "calc", "x * x + 1", "3") == "10\n"
    assert run(folder / "ahead") == "12 24 36\n"
    assert "libvir-llvm.so.0" in run("readelf", "-d", folder / "host")
    assert "libvir" not in run("readelf", "-d", folder / "calc")
    assert not re.search("libvir|LLVM", run("readelf", "-d", folder / "ahead"))


def build_by_cmake(prefix, examples, out):
    compiler = [f"-DCMAKE_C_COMPILER={cc[0]}", f"-DCMAKE_C_FLAGS={shlex.join(cc[1:])}"]
    run(cmake, "-S", examples, "-B", out, f"-DCMAKE_PREFIX_PATH={prefix}", *compiler)
    need_no_way_back(run(cmake, "--build", out, "--verbose"))


def build_by_pkg_config(libraries, examples, out):
    def ask(*question):
        return shlex.split(run("pkg-config", *question, PKG_CONFIG_PATH=str(libraries / "pkgconfig")))

    out.mkdir()
    shared = [*ask("--cflags", "--libs", "vir", "vir-llvm"), f"-Wl,-rpath,{libraries}"]
    run(*cc, examples / "host.c", *shared, "-o", out / "host")
    static = [re.sub(r"^-l(vir.*)", r"-l:lib\1.a", flag) for flag in ask("--cflags", "--libs", "--static", "vir-llvm")]
    run(*cc, examples / "calc.c", *static, "-o", out / "calc")
    tools, formats = (Path(" ".join(ask(f"--variable={name}", "vir"))) for name in ("bindir", "formatsdir"))
    assert (formats / "q4_0.vir").exists()
    run(tools / "vir-opt", examples / "saxpy.vir", "--emit=obj", "-o", out / "blas.o", f"--header={out}/blas.h")
    run(*cc, examples / "ahead.c", f"-I{out}", out / "blas.o", "-lm", "-o", out / "ahead")


def check_wrong_order(prefix, libraries, examples, program):
    flags = [f"-I{prefix}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lvir", "-lvir-llvm"]
    flags.append("-Wl,--allow-shlib-undefined")
    run(*cc, examples / "host.c", *flags, "-o", program)
    done = subprocess.run([program], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "link libvir-llvm before it" in done.stderr, done


def check_archive(prefix, top):
    run(cmake.with_name("cpack"), "--config", build / "CPackConfig.cmake", "-B", top / "archive")
    with tarfile.open(next((top / "archive").glob("vir-*.tar.gz"))) as archive:
        archive.extractall(top / "unpacked", filter="data")
    (unpacked,) = (top / "unpacked").iterdir()
    assert {p.relative_to(unpacked) for p in unpacked.rglob("*")} == {p.relative_to(prefix) for p in prefix.rglob("*")}
    values = "--arg=a=2", "--values=x=1", "--values=y=4"
    assert run(unpacked / "bin/vir-run", top / "examples/saxpy.vir", *values) == "y = [6.0]\n"


with tempfile.TemporaryDirectory() as name:
    top = Path(name)
    run(cmake, "--install", build, "--prefix", top / "first")
    prefix = (top / "first").rename(top / "moved here")
    libraries = next(prefix.rglob("libvir.so")).parent
    examples = shutil.copytree(root / "examples", top / "examples")
    check_libraries(prefix, libraries)
    check_archive(prefix, top)
    os.chdir(top)
    if sys.argv[1] == "hide":
        launcher += "unshare", "--map-root-user", "--mount", "sh", "-c", HIDE, "sh", build, root
        assert run("ls", "-A", root) == ""
    build_by_cmake(prefix, examples, top / "cmake")
    check_programs(top / "cmake")
    build_by_pkg_config(libraries, examples, top / "pkg-config")
    check_programs(top / "pkg-config")
    check_wrong_order(prefix, libraries, examples, top / "wrong")
