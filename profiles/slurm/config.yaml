# Submit to Slurm, for CPUs. docs/clusters.md explains how to adapt it.
executor: slurm
jobs: 50
local-cores: 2      # for the download, tables and figures, which run on the submitting host
retries: 2          # each doubles the memory and the time, and training resumes
latency-wait: 60

# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition

resources:
  gpu: 0            # no job asks for one, even where CuPy is installed
