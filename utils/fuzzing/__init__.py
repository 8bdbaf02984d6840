"""The subcommands of utils/fuzz, one module for each."""

import argparse
from pathlib import Path
from typing import TypeAlias

ROOT = Path(__file__).resolve().parents[2]

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
