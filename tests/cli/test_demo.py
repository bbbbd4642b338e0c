import re

import pytest


def test_the_demo_finds_fitting_functions_and_agrees_with_maximum_likelihood(zfree_command):
    result = zfree_command("demo")
    assert (result.exit_code, result.stderr) == (0, "")
    answers = result.stdout.split('\n  "')[1:]
    wanted = ["csgraph", "scipy.optimize", "std", "eig", "scipy.stats"]
    assert sum(part in answer for part, answer in zip(wanted, answers, strict=True)) >= 4
    rows = re.findall(r"mean \w+" + r" +([\d.]+)" * 4, result.stdout)
    assert len(rows) == 4
    for row in rows:
        assert list(map(float, row[:2])) == pytest.approx(list(map(float, row[2:])), rel=0.1)
