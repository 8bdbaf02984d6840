"""block.py PAGE LANGUAGE: prints the page's first code block in that language."""

import re
import sys
import textwrap
from pathlib import Path

page, language = sys.argv[1:]
print(textwrap.dedent(re.findall(rf"```{language}\n(.*?)```", Path(page).read_text(), re.DOTALL)[0]))
