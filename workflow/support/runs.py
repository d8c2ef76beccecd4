"""What a job's wildcards mean. One set of rules serves the paper and every other run.

`run` is a folder: "" for the paper, "study/seed3/" for another seed, "study/runner_up/seed3/" for
the study's other settings, "sweep/NAME/" for a variant, or "tuning/64_0.01/" for a trial.
`control` is "" for a model as configured, or names another way to finish its training.
"""

import re
from dataclasses import dataclass
from itertools import product
from typing import Any

from complexcell.settings import FINETUNING_KEYS
from workflow.support import protocol

RUN = r"(study/(runner_up/)?seed\d+/|(sweep|tuning)/[\w.+-]+/)?"
CONTROL = "(_pretrained|_finetuned|_more_cd1)?"

Changes = dict[str, dict[str, Any]]  # to the settings of each model


@dataclass(frozen=True)
class Runs:
    config: dict[str, Any]
    is_mnist: bool
    max_shape: tuple[int, int]  # of the training set, which is known only once it has been read

    def of_study(self, runner_up: bool = False) -> list[str]:
        """The paper's own run is one of them, if its seed is."""
        seeds = self.config["study"]["seeds"]
        if runner_up:
            return [f"study/runner_up/seed{seed}/" for seed in seeds]
        return ["" if seed == self.config["seed"] else f"study/seed{seed}/" for seed in seeds]

    def runner_up(self) -> Changes:
        given = self.config["study"]["runner_up"]
        if given != "auto":
            return given or {}
        is_paper = all(self.settings_of(model)["recipe"] == "paper" for model in protocol.SETTINGS)
        is_tuned_for = self.is_mnist and self.max_shape[1] == protocol.RUNNER_UP_PIXELS
        return protocol.RUNNER_UP if is_paper and is_tuned_for else {}

    def of_sweep(self) -> list[tuple[str, str]]:
        """Pairs of a variant and a model, with the defaults of each model that is varied."""
        variants = [
            (name, model) for name, models in self.config["sweep"].items() for model in models
        ]
        return sorted(
            [*{("default", model) for _, model in variants}, *variants], key=lambda v: v[1]
        )

    def trials(self) -> dict[str, dict[str, Any]]:
        """Each run of the tuning, and what it changes in every model."""
        grid = self.config["tuning"]
        return {
            f"tuning/{size}_{decay}/": {"n_hidden": size, "weight_decay": decay}
            for size, decay in product(grid["n_hidden"], grid["weight_decay"])
        }

    def seed(self, wildcards: Any) -> int:
        found = re.fullmatch(r"study/.*seed(\d+)/", wildcards.run)
        return int(found[1]) if found else self.config["seed"]

    def dataset(self, wildcards: Any) -> str:
        """A run that chooses settings never sees the test set."""
        name = "validation" if wildcards.run.startswith(("sweep/", "tuning/")) else "dataset"
        return f"{self.config['results_dir']}/data/{name}.npz"

    def settings(self, wildcards: Any) -> dict[str, Any]:
        return self.settings_of(wildcards.model, wildcards.get("run", ""))

    def settings_of(self, model: str, run: str = "") -> dict[str, Any]:
        given = self.config[model] | self._changes(run).get(model, {})
        return protocol.settled(model, given, self.is_mnist)

    def _changes(self, run: str) -> Changes:
        match run.split("/"):
            case ["sweep", name, _]:
                return self.config["sweep"].get(name, {})
            case ["tuning", *_]:
                return dict.fromkeys(protocol.SETTINGS, self.trials().get(run, {}))
            case ["study", "runner_up", *_]:
                return self.runner_up()
        return {}

    def training(self, wildcards: Any) -> dict[str, Any]:
        settings = self.settings(wildcards)
        return {key: settings[key] for key in settings if key not in FINETUNING_KEYS}

    def finetuning(self, wildcards: Any) -> dict[str, Any]:
        settings = {key: self.settings(wildcards)[key] for key in FINETUNING_KEYS}
        if wildcards.control == "_finetuned":  # for as long as the CCM, at the model's own rates
            n_updates = self.settings_of("ccm", wildcards.run)["n_finetune_updates"]
            return settings | {"n_finetune_updates": n_updates}
        if wildcards.control == "_more_cd1":  # as many Gibbs steps in all, at the same rates
            n_updates = settings["n_finetune_updates"] * settings["finetune_gibbs_steps"]
            cd1 = {"finetune_gibbs_steps": 1, "finetune_persistent": False}
            return settings | cd1 | {"n_finetune_updates": n_updates}
        return {"n_finetune_updates": 0} if wildcards.control == "_pretrained" else settings

    def n_finetuning_steps(self, wildcards: Any) -> int:
        settings = self.finetuning(wildcards)
        return settings["n_finetune_updates"] * settings.get("finetune_gibbs_steps", 0)
