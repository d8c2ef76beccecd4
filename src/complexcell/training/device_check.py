"""A tiny piece of training, by which a GPU shows that it gives the CPU's answers."""

from dataclasses import dataclass

import numpy as np

from complexcell.backends.device import Device
from complexcell.models.base import Harmonium
from complexcell.models.rows import Rows
from complexcell.settings import UserSettings
from complexcell.training.loop import TrainingLoop
from complexcell.training.paper import PaperRecipe
lazy from complexcell.backends.cuda.runner import GRAPH_PASSES


@dataclass(frozen=True)
class DeviceTrial:
    model_class: type[Harmonium]
    settings_class: type[UserSettings]

    def __call__(self, device: Device) -> np.ndarray:
        settings = self.settings_class(5, batch_size=2, learning_rate=0.01, initial_scale=0.2)
        n_updates = min(GRAPH_PASSES) + 1  # a graph, and then launches that follow it
        rows = Rows.from_array(np.random.default_rng(0).random((2 * n_updates, 35)) < 0.5)
        loop = TrainingLoop(self.model_class, device, seed=0)
        model = loop.bind_model(PaperRecipe(settings, loop).partial_fit(None, rows))
        results = *model.arrays.values(), model.log_density(rows)
        return np.concatenate([array.ravel() for array in results])
