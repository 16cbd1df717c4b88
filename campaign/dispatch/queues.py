"""What dask-jobqueue is to ask of each batch system for one job."""

import math
import shlex
from collections.abc import Mapping
from typing import Any

from campaign.dispatch.files import JobFiles
from campaign.settings import Dispatch

CLUSTERS = {"pbs": "PBSCluster", "lsf": "LSFCluster", "sge": "SGECluster", "slurm": "SLURMCluster"}
SPARE_MINUTES = 5  # for the Dask worker to start, and so that the job's own time limit comes first


def queue_options(system: str, dispatch: Dispatch) -> dict[str, Any]:
    """For the cluster class. The user's options replace ours, but their lists are added to ours."""
    hours, minutes = divmod(math.ceil(dispatch.seconds / 60) + SPARE_MINUTES, 60)
    memory = dispatch.requested_mb
    cores = dispatch.cores
    gpus = dispatch.gpus
    options = {"cores": cores, "processes": 1, "memory": f"{memory}MB", "walltime": f"{hours}:{minutes:02}:00"}
    directives = _listed(system, dispatch.options, "job_extra_directives")
    skipped = _listed(system, dispatch.options, "job_directives_skip")
    written = " ".join([*directives, _option(system, dispatch.options, "resource_spec") or ""])
    needs_gpus = gpus and not any(word in written for word in ("gpu=", "gpu:", "gpus", "-gpu "))
    match system:
        case "pbs" if needs_gpus:  # PBS Pro takes no resource of a chunk outside `select`
            chunk = _option(system, dispatch.options, "resource_spec") or f"select=1:ncpus={cores}:mem={memory}MB"
            return options | dispatch.options | {"resource_spec": f"{chunk}:ngpus={gpus}"}
        case "lsf":
            options["walltime"] = f"{hours}:{minutes:02}"
            if needs_gpus:
                directives.append(f"-gpu num={gpus}")
        case "sge":  # dask-jobqueue asks it for neither cores nor memory, which it counts by the slot
            if cores > 1 and "-pe " not in written:
                directives.append(f"-pe smp {cores}")
            if "mem" not in written:
                directives.append(f"-l mem_free={math.ceil(memory / cores)}M")
            if needs_gpus:
                directives.append(f"-l gpu={gpus}")
        case "slurm":
            if "--mem-per-" in written:
                skipped.append("--mem=")
            if needs_gpus:
                directives.append(f"--gpus-per-node={gpus}")
    return options | dispatch.options | {"job_extra_directives": directives, "job_directives_skip": skipped}


def options_for(job: JobFiles, name: str, system: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """For the batch job of a Dask worker that takes only this job, and leaves a mark however it ends."""
    mark = f"touch {shlex.quote(str(job.file('left')))}"
    first_lines = [f"exec >> {shlex.quote(str(job.queue_log))} 2>&1", f"trap {shlex.quote(mark)} EXIT"]
    arguments = ["--no-dashboard", "--resources", f"{name}=1"]
    return {
        **options,
        "job_script_prologue": first_lines + _listed(system, options, "job_script_prologue"),
        "worker_extra_args": _listed(system, options, "worker_extra_args") + arguments,
    }


def _option(system: str, options: Mapping[str, Any], key: str) -> Any:
    """From the campaign's options, or else from Dask's own configuration."""
    import dask

    return options.get(key, dask.config.get(f"jobqueue.{system}.{key}", None))


def _listed(system: str, options: Mapping[str, Any], key: str) -> list[str]:
    value = _option(system, options, key) or []
    return [value] if isinstance(value, str) else list(value)
