import re
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[3]
BACKENDS = sys.argv[1:]


@contextmanager
def raises(kind, pattern):
    try:
        yield
    except kind as error:
        assert re.search(pattern, str(error)), error
    else:
        raise AssertionError(f"there is no error like '{pattern}'")
