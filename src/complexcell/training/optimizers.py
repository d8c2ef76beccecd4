"""From a gradient to a step."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

from complexcell.backends.matrices import Reals
from complexcell.backends.program import Program, Schedule


class Variable(NamedTuple):
    """A parameter on a device, with what an optimizer needs to know of it."""

    value: Reals
    slots: list[Reals]
    rate: Schedule
    weight_decay: float
    step_count: int  # that the slots had seen at the program's time 0


class Optimizer(Protocol):
    SLOT_NAMES: ClassVar[tuple[str, ...]]  # what it stores for each parameter

    def step(self, p: Program, variable: Variable, gradient: Reals) -> None: ...


@dataclass(frozen=True)
class Momentum:
    momentum: float

    SLOT_NAMES: ClassVar[tuple[str, ...]] = ("velocity",)

    def step(self, p: Program, variable: Variable, gradient: Reals) -> None:
        value, (velocity,), rate, weight_decay, _ = variable
        p.momentum_step(value, velocity, gradient, rate, weight_decay, self.momentum)


@dataclass(frozen=True)
class Adam:
    beta1: float
    beta2: float = 0.999
    epsilon: float = 1e-4  # a gradient that stays below this takes shorter steps

    SLOT_NAMES: ClassVar[tuple[str, ...]] = ("mean", "square")

    def step(self, p: Program, variable: Variable, gradient: Reals) -> None:
        value, (mean, square), rate, weight_decay, step_count = variable
        options = weight_decay, (self.beta1, self.beta2), self.epsilon, step_count
        p.adam_step(value, (mean, square), gradient, rate, *options)
