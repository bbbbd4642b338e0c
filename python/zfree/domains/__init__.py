"""Where data can lie. A domain checks points, and weights the score so that its edge is safe."""

from zfree.domains.base import Domain
from zfree.domains.box import Box
from zfree.domains.positive import Positive
from zfree.domains.real import Real
from zfree.domains.region import Region
from zfree.domains.simplex import Simplex
from zfree.domains.sphere import Sphere
from zfree.domains.torus import Torus

__all__ = ["Box", "Domain", "Positive", "Real", "Region", "Simplex", "Sphere", "Torus"]
