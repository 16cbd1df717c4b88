"""Jobs on a Dask cluster: on this machine, in a batch system through dask-jobqueue, or one that is running already."""

import logging
import math
import signal
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from campaign.dispatch import Backend
from campaign.dispatch.job import Job
from campaign.dispatch.local import leaving, see_through
from oracles.errors import PausedError, SetupError

if TYPE_CHECKING:
    from campaign.settings import Dispatch

# Each batch system's cluster class, and the usual way to ask it for GPUs.
QUEUES = {
    "pbs": ("PBSCluster", "-l ngpus={}"),
    "lsf": ("LSFCluster", "-gpu num={}"),
    "sge": ("SGECluster", "-l gpu={}"),
    "slurm": ("SLURMCluster", "--gpus-per-node={}"),
}

_futures: dict[Job, Any] = {}


class Dask(Backend):
    """Whoever reaches a scheduler can run code as its owner, so those started here need TLS keys made for them."""

    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__(dispatch)
        if not all(map(find_spec, ["distributed", "dask_jobqueue", "cryptography"])):
            raise SetupError('[dispatch] kind "dask" needs an extra: pip install "vaska-campaign[dask]"')
        self._where = (dispatch.scheduler or "").strip()
        if self._where and "://" not in self._where and self._where.lower() not in QUEUES:
            raise SetupError(f"[dispatch] scheduler must be an address such as tls://host:8786, or {', '.join(QUEUES)}")
        self._open, self._client = ExitStack(), None

    def start(self, job: Job) -> None:
        try:
            self._client = client = self._client or self._connect(job.folder.parent)
        except (TypeError, ValueError) as error:
            raise SetupError(f"[dispatch] options: {error}") from None
        for done in [each for each, future in _futures.items() if future.done()]:
            del _futures[done]
        if client.status != "running":
            raise PausedError("the Dask scheduler is gone")
        resources = {"job": 1} if self._where.lower() in QUEUES else None
        _futures[job] = client.submit(see_through, job, pure=False, resources=resources)

    def close(self) -> None:
        self._client = None
        _futures.clear()
        leaving.set()
        self._open.close()
        leaving.clear()

    @staticmethod
    def holds(job: Job) -> bool:
        return job in _futures and not _futures[job].done() and job.claim() is None

    def _connect(self, shared: Path) -> Any:
        from distributed import Client, LocalCluster

        for name in ("distributed", "dask_jobqueue"):  # they report every worker that comes or goes
            logging.getLogger(name).setLevel(logging.CRITICAL)
        dispatch, enter = self.dispatch, self._open.enter_context
        if "://" in self._where:
            return enter(Client(self._where, set_as_default=False, **dispatch.options))
        usual: dict[str, Any] = {"security": True, "protocol": "tls://", "silence_logs": logging.CRITICAL}
        if not self._where:
            # Threads are enough: each only waits for a worker process.
            usual |= {"host": "127.0.0.1", "processes": False, "n_workers": 1, "threads_per_worker": dispatch.slots}
            usual |= {"dashboard_address": None, "scheduler_kwargs": _no_pages(), "memory_limit": 0}
            cluster = enter(LocalCluster(**usual | dispatch.options))
        else:
            on_interrupt = signal.getsignal(signal.SIGINT)
            import dask_jobqueue

            signal.signal(signal.SIGINT, on_interrupt)  # importing it makes Ctrl-C a silent exit
            name, gpus = QUEUES[self._where.lower()]
            hours, minutes = divmod(math.ceil(dispatch.seconds / 60) + 5, 60)
            usual |= {
                "cores": dispatch.cores,
                "processes": 1,
                "memory": f"{dispatch.memory_mb * 1.25:.0f}MB",
                "walltime": f"{hours}:{minutes:02}" + ":00" * (name != "LSFCluster"),
                "worker_extra_args": ["--resources", "job=1", "--no-dashboard"],
                "job_extra_directives": [gpus.format(dispatch.gpus)] * bool(dispatch.gpus),
                "log_directory": str(shared / "dask"),
                "shared_temp_directory": str(shared),  # for the keys, which only their owner can read
            }
            own = {"scheduler_options": _no_pages() | dispatch.options.get("scheduler_options", {})}
            cluster = enter(getattr(dask_jobqueue, name)(**usual | dispatch.options | own))
            cluster.adapt(maximum_jobs=dispatch.slots, target_duration="1ms", wait_count=30)
        return enter(Client(cluster, set_as_default=False))


def _no_pages() -> dict[str, Any]:
    """A scheduler serves some pages even without a dashboard."""
    return {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
