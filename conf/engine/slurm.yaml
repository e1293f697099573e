name: slurm
workers: 8
options: # for dask_jobqueue.SLURMCluster; add others with +engine.options.NAME=VALUE
  cores: 1 # in each job
  memory: 6GB # for each job: allow limits.memory_gb for each core, and some for Dask
  walltime: "04:00:00"
  queue: null
  account: null
  interface: null
