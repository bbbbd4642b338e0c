"""Cases that other programs computed. Each folder's README credits them."""

import json
from pathlib import Path

import numpy as np

from zfree import domains, families

DENSITIES = Path(__file__).parent / "score" / "reference"
GRAPHS = Path(__file__).parent / "graph" / "reference"


def read(name, folder):
    case = json.loads((folder / f"{name}.json").read_text())
    return case, np.loadtxt(folder / case["data"], delimiter=",", skiprows=1)


def genscore_model(case):
    """The family and the domain of one of genscore's cases."""
    weight = {"power": case.get("h_power"), "cap": case.get("h_cap", np.inf)}
    domain = {
        "R": domains.Real(),
        "R+": domains.Positive(**weight),
        "box": domains.Box(-1, 2, **weight),
    }[case["domain"]]
    return families.Power(case["a"], case["b"], linear=not case["eta_fixed_at_zero"]), domain
