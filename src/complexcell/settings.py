"""Each setting's range, default and description, for the estimators and the config.

This module stays quick to import, because the workflow reads it before any job starts.
"""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from complexcell.backends.sizing import auto_batch_size
from complexcell.validation import Count, Real, Whole

MAX_UNITS = 10_000
CHECKPOINT_SECONDS = 15.0

Units = Annotated[Count, Field(le=MAX_UNITS)]
Positive = Annotated[Real, Field(gt=0)]
NonNegative = Annotated[Real, Field(ge=0)]
Fraction = Annotated[Real, Field(ge=0, le=1)]
BackendName = Literal["auto", "cupy", "numpy"]
CodeName = Literal["paper", "hidden", "slow"]
RecipeName = Literal["auto", "paper"]
Role = Literal["filters", "pooling", "bias"]  # of a parameter
SettingValue = float | str | None

# Changing one of these leaves the main training phase as it is.
FINETUNING_KEYS = (
    "n_finetune_updates",
    "finetune_gibbs_steps",
    "finetune_persistent",
    "finetune_rate_factor",
)


def setting(
    type_name: str, description: str, default: SettingValue = None, **paper: SettingValue
) -> Any:
    """`paper` is the value under the paper's recipe, and `ccm` the CCM's if that differs."""
    return field(default=default, metadata={"type": type_name, "description": description, **paper})


@dataclass(frozen=True, kw_only=True)
class ResolvedSettings:
    """`UserSettings`, once a recipe has chosen all that was left to it."""

    n_hidden: int
    recipe: RecipeName
    n_updates: int
    batch_size: int
    gibbs_steps: int
    persistent: bool | None  # None lets each phase of the "auto" recipe choose
    learning_rate: float
    bias_rate: float
    final_rate_factor: float
    momentum: float
    weight_decay: float
    initial_scale: float
    initial_hidden_bias: float
    n_finetune_updates: int
    finetune_gibbs_steps: int
    finetune_persistent: bool
    finetune_rate_factor: float

    RATE_NAMES: ClassVar[dict[Role, str]] = {"filters": "learning_rate", "bias": "bias_rate"}

    @property
    def rates(self) -> dict[Role, float]:
        return {role: getattr(self, name) for role, name in self.RATE_NAMES.items()}

    def scale(self, factors: Mapping[str, float]) -> Self:
        """With each named setting multiplied by its factor."""
        return replace(self, **{name: getattr(self, name) * factors[name] for name in factors})


@dataclass(frozen=True, kw_only=True)
class ResolvedComplexCellSettings(ResolvedSettings):
    n_filters: int | None  # None is as many as `n_hidden`
    pooling_rate: float
    initial_pooling: float
    negative_pooling: float
    damp_above: float | None

    RATE_NAMES: ClassVar = ResolvedSettings.RATE_NAMES | {"pooling": "pooling_rate"}


@dataclass(eq=False, repr=False)
class UserSettings:
    """None leaves a setting to the recipe."""

    NAME: ClassVar[str]
    RESOLVED_CLASS: ClassVar[type[ResolvedSettings]] = ResolvedSettings
    # Under the "auto" recipe: the most hidden units, and weight_decay times the number of rows.
    MAX_AUTO_HIDDEN: ClassVar[int]
    AUTO_PRIOR_STRENGTH: ClassVar[float]

    n_hidden: Units | None = setting(
        "int", f"The number of hidden units, up to {MAX_UNITS:,}.", paper=49
    )
    _: KW_ONLY
    recipe: RecipeName = setting(
        '{"auto", "paper"}',
        'How to train, and what to make of each setting that is None. "auto" suits the settings '
        'to the data, and steps by Adam. "paper" is momentum SGD at fixed values, which suit the '
        "paper's digits.",
        "auto",
    )
    n_updates: Whole | None = setting("int", "The number of updates in training.", paper=10_000)
    batch_size: Count | None = setting(
        "int", "The rows in an update, or all the rows if there are fewer.", paper=100
    )
    gibbs_steps: Count | None = setting(
        "int", "The Gibbs steps that the chains take in an update.", paper=1
    )
    persistent: bool | None = setting(
        "bool", "Whether chains carry on between updates, or restart from the batch.", paper=False
    )
    learning_rate: Positive | None = setting(
        "float", "The size of the steps of the filters, `W` or `J`.", paper=0.08, ccm=0.032
    )
    bias_rate: NonNegative | None = setting("float", "The same for the biases.", paper=0.16)
    final_rate_factor: Fraction | None = setting(
        "float", "The rates fall linearly to this share of their values.", paper=0.1, ccm=1.0
    )
    momentum: Annotated[Real, Field(ge=0, lt=1)] | None = setting(
        "float", "The share of each step that carries over to the next, below 1.", paper=0.9
    )
    weight_decay: NonNegative | None = setting(
        "float",
        "The pull towards zero on the weights, and not on the biases.",
        paper=0.001,
        ccm=0.01,
    )
    initial_scale: Positive | None = setting(
        "float", "The standard deviation of the initial filters.", paper=0.05
    )
    initial_hidden_bias: Real | None = setting(
        "float", "The initial bias of each hidden unit.", paper=-2.0
    )
    n_finetune_updates: Whole = setting(
        "int", "The number of updates in a second phase, called fine-tuning.", 0
    )
    finetune_gibbs_steps: Count = setting("int", "The Gibbs steps in a fine-tuning update.", 5)
    finetune_persistent: bool = setting("bool", "Whether fine-tuning's chains carry on.", True)
    finetune_rate_factor: Positive | None = setting(
        "float",
        "Fine-tuning's rates start at this multiple of training's, and fall to zero.",
        paper=0.025,
    )

    @classmethod
    def get_paper_values(cls) -> dict[str, float]:
        metadata = {f.name: f.metadata for f in fields(cls) if "paper" in f.metadata}
        return {name: values.get(cls.NAME, values["paper"]) for name, values in metadata.items()}

    @property
    def max_hidden(self) -> int:
        """The number of hidden units, or the most that the recipe may choose."""
        paper_count = int(self.get_paper_values()["n_hidden"])
        return self.n_hidden or (self.MAX_AUTO_HIDDEN if self.recipe == "auto" else paper_count)

    @property
    def max_filters(self) -> int:
        return self.max_hidden

    @property
    def free_rates(self) -> list[str]:
        """The names of the rates that are left to the recipe."""
        return [n for n in self.RESOLVED_CLASS.RATE_NAMES.values() if getattr(self, n) is None]

    def count_batch_rows(self, row_count: int, on_gpu: bool) -> int:
        """By which `backends.sizing` chooses a device and threads."""
        paper_size = int(self.get_paper_values()["batch_size"])
        default = auto_batch_size(row_count, on_gpu) if self.recipe == "auto" else paper_size
        return min(self.batch_size or default, row_count)

    def count_weights(self, n_units: int) -> int:
        return self.max_hidden * n_units

    def fill_defaults(self, defaults: Mapping[str, SettingValue]) -> Self:
        """These settings, with `defaults` for any that are None."""
        unset = [f.name for f in fields(self) if getattr(self, f.name) is None]
        values = vars(self).copy()
        values.update({name: defaults[name] for name in unset if name in defaults})
        return type(self)(**values)

    def resolve(self, defaults: Mapping[str, SettingValue]) -> ResolvedSettings:
        """What is still None takes its value from `defaults`, or else from the paper's recipe."""
        return self.RESOLVED_CLASS(
            **vars(self.fill_defaults({**self.get_paper_values(), **defaults}))
        )


@dataclass(eq=False, repr=False, kw_only=True)
class SimpleCellSettings(UserSettings):
    NAME, MAX_AUTO_HIDDEN, AUTO_PRIOR_STRENGTH = "scm", 384, 6


@dataclass(eq=False, repr=False, kw_only=True)
class ComplexCellSettings(UserSettings):
    NAME, MAX_AUTO_HIDDEN, AUTO_PRIOR_STRENGTH = "ccm", 192, 40
    RESOLVED_CLASS = ResolvedComplexCellSettings

    n_filters: Units | None = setting(
        "int", f"The number of filters, up to {MAX_UNITS:,}. By default it is `n_hidden`."
    )
    pooling_rate: NonNegative | None = setting(
        "float", "The size of the steps of the pooling weights, `V`.", paper=0.0032
    )
    initial_pooling: Real | None = setting(
        "float",
        "`V` starts as this multiple of the identity, wrapped around if it is not square.",
        paper=0.5,
    )
    negative_pooling: Fraction | None = setting(
        "float",
        "The share of hidden units that start with the signs of their pooling and bias reversed. "
        "Such units learn constraints, such as that just one of some columns is on.",
        paper=0.0,
    )
    damp_above: Positive | None = setting(
        "float or None",
        "The paper's recipe lowers the rates if an average row has more pixels on than this. "
        "None turns that off.",
        45,
    )

    @property
    def has_free_pooling(self) -> bool:
        return self.negative_pooling is None and self.initial_pooling is None

    @property
    def max_filters(self) -> int:
        return self.n_filters or self.max_hidden

    def count_weights(self, n_units: int) -> int:
        return self.max_filters * (n_units + self.max_hidden)
