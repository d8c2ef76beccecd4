"""The estimator behind both models. It checks what it is given, and leaves the work to others."""

from complexcell.estimators.fitting import FittingMixin
from complexcell.estimators.sampling import SamplingMixin
from complexcell.estimators.scoring import ScoringMixin
from complexcell.estimators.transforming import TransformMixin


class BoltzmannMachine(TransformMixin, FittingMixin, ScoringMixin, SamplingMixin):
    """What both models can do. In the examples, `model` has 4 units, and is fitted to 200 rows `X`
    of 8 bits, most of which are near 11110000."""
