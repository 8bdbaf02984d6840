"""page.py ROOT BUILD PAGE...: does what each page shows, in a folder that looks like the top of a built checkout.

- A sample starts with a comment that names its file. It is saved so, and a command of the page must use it.
- The commands of the `console` blocks run in one shell. Where output is shown, a command must print just that, and
  `...` stands for anything. It must succeed, unless it shows an error.
- A block after `<!-- run by FILE -->` is left to that test or script, since it installs, downloads or takes long.
  Options that the script needs for it follow FILE, as in `utils/check --long`.
"""

import doctest
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^(?: *<!-- run by (\S+)(?: --\w+)* -->\n)?( *)```(\w*)\n(.*?)^\2```", re.DOTALL | re.MULTILINE)
SAMPLE_NAME = re.compile(r"(?://|/\*|#) ([\w./-]+\.\w+)\b")
END = "\n@end of a command@ "
root, build = map(Path, sys.argv[1:3])


def steps_of(text):
    """Each command, with its continuation lines, and what it prints."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)


def save_sample(folder, page, text):
    name = SAMPLE_NAME.match(text)
    assert name, f"{page}: this block names no file:\n{text}"
    (folder / name[1]).parent.mkdir(exist_ok=True)
    (folder / name[1]).write_text(text)
    return name[1]


def run_steps(folder, page, steps):
    script = "exec 2>&1\n" + "".join(f"{command}\necho '{END}'$?\n" for command, _ in steps)
    environment = os.environ | {"HOME": str(folder), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    shell = ["bash", "-o", "pipefail", "-c", script]
    printed = subprocess.run(shell, cwd=folder, env=environment, capture_output=True, text=True, check=True).stdout
    results = re.findall(rf"(.*?){END}(\d+)\n", printed, re.DOTALL)
    for (command, shown), (output, status) in zip(steps, results, strict=True):
        is_same = doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
        assert status == ("1" if "error:" in shown else "0"), f"{page}: $ {command}\n{output}has status {status}"
        assert is_same or not shown, f"{page}: $ {command}\n{output}and not\n{shown}"


def check_page(folder, page):
    for name in ("examples", "formats", "utils", "include"):
        (folder / name).symlink_to(root / name)
    (folder / "build").symlink_to(build)
    steps, samples = [], []
    for runner, indent, language, indented in BLOCK.findall((root / page).read_text()):
        text = re.sub(f"^{indent}", "", indented, flags=re.MULTILINE)
        if runner:
            assert (root / runner).exists(), f"{page}: there is no {runner}"
        elif language == "console":
            steps += steps_of(text)
        elif language != "text":
            samples.append(save_sample(folder, page, text))
    for name in samples:
        used = name.split("/")[0]
        assert any(used in command for command, _ in steps), f"{page}: no command uses {name}"
    run_steps(folder, page, steps)


for each in sys.argv[3:]:
    with tempfile.TemporaryDirectory() as temporary:
        check_page(Path(temporary), each)
