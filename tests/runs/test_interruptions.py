import os
import random
import signal
import time

import pytest
from support.workflows import Workflow, assert_same_arrays

pytestmark = pytest.mark.slow

TARGET = "results/quick/models/ccm.npz"
CONFIG = {"checkpoint_seconds": 0, "ccm": {"n_updates": 30_000, "n_finetune_updates": 4_000}}


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    workflow = Workflow(tmp_path_factory.mktemp("whole"))
    workflow.run(TARGET, config=CONFIG)
    return workflow


def checkpoints(workflow):
    return {
        path: path.stat().st_mtime_ns for path in workflow.results.glob("**/*.checkpoint/*.npz")
    }


def wait_for_a_new_checkpoint(workflow, process):
    before = checkpoints(workflow)
    while checkpoints(workflow) == before:
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.005)


@pytest.mark.longest
def test_twenty_kills(tmp_path, uninterrupted):
    workflow, rng = Workflow(tmp_path), random.Random(0)
    for _ in range(20):
        process = workflow.start(TARGET, "--nolock", config=CONFIG)
        if rng.random() < 0.7:
            wait_for_a_new_checkpoint(workflow, process)
            time.sleep(rng.uniform(0, 0.1))
        else:  # while Snakemake or the job is starting
            time.sleep(rng.uniform(0, 2))
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    assert "Resuming from update" in workflow.run(TARGET, config=CONFIG)
    assert_same_arrays(workflow, uninterrupted, ["models/ccm.npz"])


def test_a_signal_ends_the_job(tmp_path, uninterrupted):
    workflow = Workflow(tmp_path)
    for stop in (signal.SIGINT, signal.SIGTERM):
        process = workflow.start(TARGET, config=CONFIG)
        wait_for_a_new_checkpoint(workflow, process)
        os.killpg(process.pid, stop)
        process.communicate()
        assert not (workflow.results / "models/pretrained/ccm.npz").exists()
    assert "Resuming from update" in workflow.run(TARGET, config=CONFIG)
    assert_same_arrays(workflow, uninterrupted, ["models/ccm.npz"])
