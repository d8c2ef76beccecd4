"""Which results are out of date.

Snakemake's own record is keyed by a path's spelling, lies apart from the results, compares
settings without their names, and trusts a file that it has never seen. So each job writes records
beside its outputs, and a job is forced when they differ from what the config and the code now give.
"""

from pathlib import Path
from typing import Any

from workflow.support.records import Records

_LISTING = "is_listing_inputs"


def track(workflow: Any, records: Records) -> None:
    """Watch every rule that has a script. Call it once, after the last rule."""
    for rule in workflow.rules:
        if rule.script:
            _track(rule, workflow, records)


def _track(rule: Any, workflow: Any, records: Records) -> None:
    script, params = Path(rule.script), dict(rule.params.items())

    def origin(wildcards: Any) -> dict[str, Any]:
        settings = {name: p(wildcards) if callable(p) else p for name, p in params.items()}
        return {"script": script.name, "settings": settings}

    def force_if_stale(wildcards: Any) -> list[str]:
        values = dict(wildcards.items())
        if _LISTING not in values:  # listing the rule's inputs calls this function too
            inputs = rule.expand_input(values | {_LISTING: ""})[0]
            outputs, made = rule.expand_output(values)[0], origin(wildcards)
            if any(records.is_stale(output, made, inputs) for output in outputs):
                workflow.dag.forcefiles.update(outputs)
        return []

    rule.set_params(origin=origin)
    # An input function is the one hook that runs for each job before Snakemake judges it.
    rule.set_input(force_if_stale)
