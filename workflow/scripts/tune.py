import pandas as pd
import yaml
from job import logged

from complexcell.commands.quiet import tell
from complexcell.evaluation.tuning import best_settings, choose
from complexcell.files import save_table, save_text

with logged(snakemake):
    trials = choose(pd.concat(map(pd.read_csv, snakemake.input.trials), ignore_index=True))
    best = yaml.safe_dump(best_settings(trials), default_flow_style=None)
    save_table(snakemake.output.table, trials)
    save_text(snakemake.output.best, best.strip())
    tell(f"{best}To use these, add --configfile {snakemake.output.best}")
