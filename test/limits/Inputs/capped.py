"""Runs a tool under caps on its memory and its CPU time. They are far above what it needs, and time nothing."""

import os
import subprocess

MEBIBYTES, SECONDS = 1536, 60


def run(source, command, mebibytes):
    caps = f"ulimit -v {mebibytes << 10} -t {SECONDS}" if "CAPS_MEMORY" in os.environ else "true"
    data = source.encode() if isinstance(source, str) else source
    return subprocess.run(["bash", "-c", f"{caps} && exec {command}"], input=data, capture_output=True, check=False)


def accepted(source, command="vir-opt", mebibytes=MEBIBYTES):
    done = run(source, command, mebibytes)
    assert done.returncode == 0, (source[:200], done.returncode, done.stderr[:500])
    return done.stdout


def refused(source, message, command="vir-opt", mebibytes=MEBIBYTES):
    done = run(source, command, mebibytes)
    error = done.stderr.decode()
    assert done.returncode == 1 and not done.stdout, (source[:200], done.returncode, error[:500])
    assert message in error and error.count("error:") == 1 and len(error) < 1000, (message, error[:500])


def limit(make, most, message, command="vir-opt", beyond=()):
    """`make` gives a module of a size."""
    accepted(make(most), command)
    for size in most + 1, *beyond:
        refused(make(size), message, command)


def each(count, pattern, joint="\n"):
    """In the pattern, # counts from 0 and $ from 1."""
    return joint.join(pattern.replace("#", str(k)).replace("$", str(k + 1)) for k in range(count))
