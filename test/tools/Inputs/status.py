"""status.py N COMMAND...: runs the command with its stderr on stdout, and succeeds if it exits with status N."""

import subprocess
import sys

status = subprocess.run(sys.argv[2:], stderr=subprocess.STDOUT, check=False).returncode
if status != int(sys.argv[1]):
    sys.exit(f"the status is {status}, not {sys.argv[1]}")
