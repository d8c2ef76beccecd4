"""What the paper's protocol adds to the library's defaults."""

from typing import Any

from complexcell.registry import MODELS

SETTINGS = {name: entry.settings_class for name, entry in MODELS.items()}
SCHEDULE = {
    "scm": {"n_updates": 300_000},
    "ccm": {"n_updates": 300_000, "n_finetune_updates": 10_000},
}
# A quarter of the rates that `tools/tune.py` prefers, and so further from divergence.
RUNNER_UP_PIXELS = 14 * 14
RUNNER_UP = {
    "scm": {"learning_rate": 0.02, "bias_rate": 0.04},
    "ccm": {"learning_rate": 0.008, "bias_rate": 0.04, "pooling_rate": 0.0008},
}


def settled(model: str, given: dict[str, Any], is_mnist: bool) -> dict[str, Any]:
    """With a recipe, and with the paper's values for what is left open under its recipe.

    The rates stay open, since the library suits those to the rows.
    """
    recipe = given["recipe"] or ("paper" if is_mnist else "auto")
    defaults = {"recipe": recipe, "n_finetune_updates": 0}
    if recipe == "paper":
        values = SETTINGS[model].get_paper_values() | SCHEDULE[model]
        defaults |= {key: value for key, value in values.items() if not key.endswith("_rate")}
    return {key: defaults.get(key) if value is None else value for key, value in given.items()}
