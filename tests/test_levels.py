import os
import subprocess
import sys
from pathlib import Path

import pytest

from zfree import _native


def run_at(level, *arguments):
    return subprocess.run(
        [sys.executable, *arguments],
        env={**os.environ, "ZFREE_ISA": level},
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("level", [level for level in _native.levels if level != _native.level])
def test_kernels_pass_at_the_other_instruction_levels(level):
    result = run_at(level, "-m", "pytest", "-q", "-m", "kernel", "-p", "no:cacheprovider")
    assert result.returncode == 0, result.stdout + result.stderr


def test_unknown_level_is_refused_by_name():
    result = run_at("avx9", "-c", "import zfree._native")
    assert "ZFREE_ISA is 'avx9'" in result.stderr
