"""block.py PAGE LANGUAGE INDEX: prints one of the page's code blocks in that language."""

import re
import sys
from pathlib import Path

page, language, index = sys.argv[1:]
print(re.findall(rf"^```{language}\n(.*?)^```", Path(page).read_text(), re.DOTALL | re.MULTILINE)[int(index)])
