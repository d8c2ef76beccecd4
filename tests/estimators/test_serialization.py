import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import reference

from complexcell import load
from complexcell.files import write_atomically

X = reference.all_states(4)
SAVED = Path(__file__).with_name("saved")


@pytest.fixture
def path(Model, tmp_path):
    Model(3, n_updates=20, random_state=0).fit(X).save(tmp_path / "model")
    return tmp_path / "model"


def test_a_loaded_model_carries_on_like_the_original(Model, path):
    original, loaded = Model(3, n_updates=20, random_state=0).fit(X), load(path)
    assert loaded.get_params() == original.get_params()
    for model in (original, loaded):
        model.set_params(n_finetune_updates=5).finetune(X)
    assert_array_equal(loaded.free_energy(X), original.free_energy(X))
    assert loaded.history_ == original.history_


@pytest.mark.parametrize("file", sorted(SAVED.glob("*.npz")), ids=lambda file: file.stem)
def test_every_released_format_opens_whole(file, tmp_path):
    arrays = dict(np.load(file))
    metadata = json.loads(str(arrays.pop("metadata")))
    model = load(file)
    x = units = X
    if metadata.get("columns"):
        x = pd.DataFrame({"pet": ["cat", "dog", "eel"], "is_tame": [False, True, True]})
        units = np.c_[np.eye(3), x["is_tame"]]
    assert_allclose(-model.free_energy(x), reference.log_unnormalised(arrays, units))
    for name, array in (model.slow_code_._asdict() if "code_mean" in arrays else {}).items():
        assert_array_equal(array, arrays[f"code_{name}"])
    assert model.get_params().items() >= metadata["params"].items()
    assert (model.history_, model.backend_) == (metadata["history"], metadata["backend"])
    assert model.recipe == metadata["params"].get("recipe", "paper")
    model.save(tmp_path / "again")
    again = dict(np.load(tmp_path / "again"))
    written = json.loads(str(again.pop("metadata")))
    assert written.pop("params").items() >= metadata.pop("params").items()
    assert written["data_format"] == metadata.pop("reading", metadata.get("data_format"))
    assert all(written[key] == metadata[key] for key in metadata.keys() - {"format_version"})
    again["landmarks"] = again.get("mixture_fields")
    assert all(np.array_equal(again[name], array) for name, array in arrays.items())


def test_unusable_files(path, tmp_path, refused):
    arrays = dict(np.load(path))
    np.savez(tmp_path / "newer", **arrays | {"metadata": '{"format_version": 99}'})
    np.savez(tmp_path / "plain", alpha=arrays["alpha"])
    np.savez(tmp_path / "pickled", **arrays | {"alpha": np.array([None])})
    (tmp_path / "cut.npz").write_bytes(path.read_bytes()[:-40])
    causes = {"newer": "version 99", "plain": "from_arrays", "pickled": "pickled", "cut": "damaged"}
    for stem, cause in causes.items():
        with refused(cause):
            load(tmp_path / f"{stem}.npz")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(tmp_path / "file") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
