"""What the two models share: a visible layer x, linear filters, and binary hidden units h.

    -E(x, h) = alpha.x + h.(hidden_bias + drive(u)),  where u holds the filters' outputs.

A model holds its parameters as matrices on a device, and its methods write their work into a
program. The program computes nothing twice, so a method asks for whatever it needs. A method that
only states a quantity of the mathematics is named after that quantity.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple, Self

import numpy as np

from complexcell.backends.matrices import Bits, Reals
from complexcell.backends.program import Program, Statistic
from complexcell.backends.state import State
from complexcell.models.layer import Layer, Units
from complexcell.models.rows import Rows
from complexcell.models.strata import Strata, StratumExpert
from complexcell.settings import ResolvedSettings, Role

Arrays = dict[str, np.ndarray]  # on the host
Input = Bits | Reals  # a row for each item
Temper = Callable[[Reals], Reals]


def identity(matrix: Reals) -> Reals:
    return matrix


class Parameter(NamedTuple):
    axes: tuple[str, ...]  # what each dimension counts, as users see it
    role: Role

    def transpose_filters(self, array: np.ndarray) -> np.ndarray:
        """A device holds the filters with a row for each visible unit. This is its own inverse."""
        return array.T if self.role == "filters" else array


class Harmonium(ABC):
    PARAMETERS: ClassVar[dict[str, Parameter]]  # the filters come first, and the hidden bias last
    IS_LINEAR: ClassVar[bool]  # whether a unit that is always on only adds to the visible biases
    visible: Units
    strata: StratumExpert | None
    alpha: Reals

    @classmethod
    def upload(
        cls, state: State, arrays: Arrays, layer: Layer, strata: Strata | None = None
    ) -> Self:
        members: dict[str, object] = {"visible": layer.upload(state)}
        members["strata"] = strata and strata.upload(state)
        for name, parameter in cls.PARAMETERS.items():
            values = np.atleast_2d(parameter.transpose_filters(arrays[name]))
            members[name] = state.reals(name, values.shape, values)
        return cls(**members)

    @classmethod
    def download(cls, state: State) -> Arrays:
        arrays = {}
        for name, parameter in cls.PARAMETERS.items():
            values = parameter.transpose_filters(state.read(name))
            arrays[name] = np.ascontiguousarray(values[0] if parameter.role == "bias" else values)
        return arrays

    def with_bias(self, alpha: Reals) -> Self:
        """With other visible biases, which may differ from row to row."""
        return type(self)(**vars(self) | {"alpha": alpha})

    @property
    def filters(self) -> Reals:
        return getattr(self, next(iter(self.PARAMETERS)))

    @property
    def hidden_bias(self) -> Reals:
        return getattr(self, next(reversed(self.PARAMETERS)))

    @classmethod
    @abstractmethod
    def initialize_arrays(
        cls, settings: ResolvedSettings, alpha: np.ndarray, rng: np.random.Generator
    ) -> Arrays:
        """The parameters from which training starts."""

    @classmethod
    def sum_over_hidden(cls, arrays: Arrays, layer: Layer, hidden_states: Rows) -> float | None:
        """log Z from all the hidden states, or None unless the visible layer can be summed out."""
        return None

    @classmethod
    @abstractmethod
    def curvature(cls, arrays: Arrays, u: np.ndarray, m: np.ndarray) -> np.ndarray:
        """The Hessian of `log_density` in the filters' outputs, averaged over the rows."""

    @abstractmethod
    def drive(self, p: Program, u: Reals) -> Reals:
        """The input to the hidden units, without their bias."""

    @abstractmethod
    def resample_visible(
        self, p: Program, x: Bits, h: Bits, temper: Temper = identity, reverse: bool = False
    ) -> Bits:
        """A move that leaves P(x | h) unchanged, whose time reversal is the one with `reverse`.

        `temper` scales the terms that depend on h.
        """

    @abstractmethod
    def statistics(self, p: Program, x: Bits) -> dict[str, Statistic]:
        """The gradient of `log_density` for each parameter."""

    @abstractmethod
    def code(self, p: Program, x: Input) -> Reals:
        """The paper's retrieval code."""

    @abstractmethod
    def responses(self, p: Program, x: Input) -> tuple[Reals, Reals]:
        """What the slow code is made from."""

    def outputs(self, p: Program, x: Input) -> Reals:
        return p.product(x, self.filters)

    def hidden_log_odds(self, p: Program, x: Input) -> Reals:
        return p.add(self.drive(p, self.outputs(p, x)), self.hidden_bias)

    def hidden_means(self, p: Program, x: Input) -> Reals:
        return p.logistic(self.drive(p, self.outputs(p, x)), self.hidden_bias)

    def log_density(self, p: Program, x: Input) -> Reals:
        """Minus the free energy: log P(x) + log Z, as a column."""
        return p.add(self.visible_terms(p, x), self.log_experts(p, self.outputs(p, x)))

    def visible_terms(self, p: Program, x: Input) -> Reals:
        """The part of -E that does not depend on h."""
        linear = p.product(x, p.transpose(self.alpha))
        if not self.strata:
            return linear
        return p.add(linear, self.strata.compute_offsets(p, p.product(x, self.strata.weights)))

    def log_experts(self, p: Program, u: Reals) -> Reals:
        """What the hidden units add to `visible_terms`, given the filters' outputs."""
        return p.sum_softplus(self.drive(p, u), self.hidden_bias)

    def run_gibbs_step(self, p: Program, x: Bits, reverse: bool = False) -> Bits:
        """Under the paper's energy, without any strata."""
        return self.resample_visible(p, x, p.bernoulli(self.hidden_means(p, x)), reverse=reverse)

    def move_chains(self, p: Program, x: Bits) -> Bits:
        """One Gibbs step or, with strata, Metropolis's test of two.

        The second visits the columns in reverse, which makes the pair a reversible proposal.
        """
        proposal = self.run_gibbs_step(p, x)
        if not self.strata:
            return proposal
        proposal = self.run_gibbs_step(p, proposal, reverse=True)
        return p.accept(x, proposal, self.strata.compute_log_ratios(p, x, proposal))

    def count_moves(self, n_steps: int) -> int:
        """The calls of `move_chains` that make at least `n_steps` Gibbs steps."""
        return -(-n_steps // 2) if self.strata else n_steps
