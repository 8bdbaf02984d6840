"""session.py PAGE: runs the commands of the page's `sh` blocks. One that is shown with output must print just that."""

import re
import subprocess
import sys
from pathlib import Path

for block in re.findall(r"^```sh\n(.*?)^```", Path(sys.argv[1]).read_text(), re.DOTALL | re.MULTILINE):
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, shown = step.split("\n", 1)
        printed = subprocess.check_output(command.replace("python3", sys.executable), shell=True, text=True)
        assert printed == shown or not shown, (command, printed)
