"""Jobs as processes of their own, which talk to the driver only through files in their folder.

`messages` holds what the two tell each other, `files` where they put it, and `job` what those files say of a worker.
`local`, `slurm` and `dask` are the backends that start one, and `worker` is the process itself.
"""
