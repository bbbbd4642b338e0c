"""The demo's documents: the docstrings of functions that are already installed."""

import inspect
import re
import warnings
from importlib import import_module

_WORDS = 30
_STANDARD = (
    "base64 bisect calendar cmath collections csv difflib filecmp fnmatch functools glob gzip "
    "heapq itertools json math operator os os.path pickle random re shutil socket statistics "
    "subprocess tempfile textwrap time urllib.parse uuid zlib"
)
_NUMPY = "fft linalg random polynomial.polynomial"
_SCIPY = (
    "cluster.hierarchy cluster.vq fft integrate interpolate io linalg ndimage optimize signal "
    "sparse sparse.csgraph sparse.linalg spatial spatial.distance special stats"
)
MODULES = [
    *_STANDARD.split(),
    "numpy",
    *(f"numpy.{name}" for name in _NUMPY.split()),
    *(f"scipy.{name}" for name in _SCIPY.split()),
]


def docstrings() -> dict[str, str]:
    """For each public function, by its full name: its own name and its docstring's first words."""
    names: dict[str, str] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some of the names are deprecated.
        for module in MODULES:
            for name, value in inspect.getmembers(import_module(module), callable):
                prose = (inspect.getdoc(value) or "").partition("\nParameters\n")[0]
                words = re.findall("[a-z]{2,}", f"{name} {prose}".lower())[:_WORDS]
                if not name.startswith("_") and len(words) >= 5:
                    names.setdefault(" ".join(words), f"{module}.{name}")
    return {name: summary for summary, name in names.items()}
