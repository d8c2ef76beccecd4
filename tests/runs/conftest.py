import sys
from importlib.util import find_spec

import pytest
from support.workflows import Workflow, copy_checkout

if not find_spec("snakemake"):
    collect_ignore_glob = ["*"]


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A copy of the checkout, after the quick preset has run in it."""
    folder = tmp_path_factory.mktemp("run") / "l'été 1"
    copy_checkout(folder)
    # A link stands for an environment inside such a folder.
    (folder / "my env").symlink_to(sys.prefix)
    workflow = Workflow(folder, [folder / "my env/bin/python", "-m", "snakemake"])
    workflow.output = workflow.run()
    return workflow
