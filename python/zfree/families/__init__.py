"""Exponential families: log p(x) = θᵀF(x) + constant."""

from zfree.families.aitchison import Aitchison
from zfree.families.base import Family
from zfree.families.beta import Beta
from zfree.families.bingham import Bingham, FisherBingham
from zfree.families.custom import Custom
from zfree.families.dirichlet import Dirichlet
from zfree.families.flexible import Flexible
from zfree.families.gamma import Gamma
from zfree.families.gaussian import Gaussian, TruncatedGaussian
from zfree.families.polynomial import Polynomial
from zfree.families.power import Power
from zfree.families.ppi import PPI
from zfree.families.torus_graph import TorusGraph
from zfree.families.von_mises import VonMises
from zfree.families.von_mises_fisher import VonMisesFisher

__all__ = [
    "PPI",
    "Aitchison",
    "Beta",
    "Bingham",
    "Custom",
    "Dirichlet",
    "Family",
    "FisherBingham",
    "Flexible",
    "Gamma",
    "Gaussian",
    "Polynomial",
    "Power",
    "TorusGraph",
    "TruncatedGaussian",
    "VonMises",
    "VonMisesFisher",
]
