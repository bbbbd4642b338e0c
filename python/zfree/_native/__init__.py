"""The C++ kernels, at the best instruction level that the processor has.

The environment variable ``ZFREE_ISA`` (baseline, avx2 or avx512) picks another.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from zfree._native._cpu import levels

level = os.environ.get("ZFREE_ISA", "").lower() or levels[-1]
if level not in levels:
    raise ValueError(f"ZFREE_ISA is {level!r}, but this processor runs only {', '.join(levels)}.")

if not TYPE_CHECKING:  # Type checkers read the stubs beside this file.
    _module = import_module(f"zfree._native._{level}")
    text, embedding, score, graph = _module.text, _module.embedding, _module.score, _module.graph
