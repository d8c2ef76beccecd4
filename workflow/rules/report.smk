# With --report, nothing is built. The report shows what exists, and sets apart what is stale.

from workflow.support.front_page import front_page

STALE = "Out of date"
SHOWN = []


def shown(path, category):
    """An output that the report shows, under the caption that has its name."""
    if IS_REPORT and not Path(result(path)).exists():
        return result(path)
    SHOWN.append(result(path))
    name = Path(path).stem
    caption = str(ROOT / f"workflow/report/{name}.rst")
    title = name.replace("figure", "figure ").replace("_", " ").capitalize()
    kind = "Figures" if path.endswith(".png") else "Tables"
    shelf = lambda wildcards: STALE if result(path) in stale_files() else category
    return report(result(path), caption, shelf, kind, labels={"Name": title})


def figure(name, category):
    return [shown(f"figures/{name}.png", category), result(f"figures/{name}.pdf")]


def stale_files():
    return {output for job in workflow.dag.needrun_jobs() for output in job.output}


def describe_run():
    stale = stale_files()
    done = [job for job in workflow.dag.jobs if job.output and stale.isdisjoint(job.output)]
    current = {Path(output) for job in done for output in job.output}
    logs = sorted(filter(Path.exists, (Path(job.log[0]) for job in done)))
    notes = left_out(ALL)
    if stale.intersection(SHOWN):
        notes += [f"Results under '{STALE}' were made with other settings, data or code."]
    return front_page(RESULTS, current, logs, notes)


if IS_REPORT:
    config["front_page"] = describe_run  # the config is all that the page's template sees
