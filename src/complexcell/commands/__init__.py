"""What the `complexcell` command does: run the workflow, or use a saved model."""
