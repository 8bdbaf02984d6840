# Includes point one way: as the table of docs/architecture.md says, where a row names only rows above it.
# RUN: %python %s %root
import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
reaches = {}
for folder, named in re.findall(r"^\| `([\w/]+)` \|.*\|(.*)\|$", (root / "docs/architecture.md").read_text(), re.M):
    reaches[folder] = {folder}.union(*(reaches[other] for other in re.findall(r"`(.*?)`", named)))


def folder_of(path):
    (folder,) = (folder for folder in reaches if path.is_relative_to(root / folder))
    return folder


sources = [path for top in ("include", "lib", "passes", "tools") for path in (root / top).rglob("*.[ch]")]
assert {folder_of(path) for path in sources} == set(reaches)
for source in sources:
    for name in re.findall(r'^#include "(.*\.(?:h|def))"', source.read_text(), re.M):
        header = next(path for top in ("include", "lib", ".", "tools") if (path := root / top / name).exists())
        assert folder_of(header) in reaches[folder_of(source)], f"{source} includes {name}"
