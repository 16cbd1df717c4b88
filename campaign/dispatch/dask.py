"""Jobs on a Dask cluster: on this machine, in a batch system through dask-jobqueue, or one that is running already."""

import logging
import signal
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from campaign.dispatch.backends import Backend, RefusedError
from campaign.dispatch.files import JobFiles
from campaign.dispatch.local import leaving, see_through
from campaign.dispatch.queues import CLUSTERS, options_for, queue_options
from oracles.errors import PausedError, SetupError

if TYPE_CHECKING:
    from distributed import Client, Future

    from campaign.settings import Dispatch

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Submission:
    backend: Dask
    future: Future
    end_batch_job: Callable[[], None] | None


_submissions: dict[JobFiles, _Submission] = {}


class Dask(Backend):
    """Whoever reaches a scheduler can run code as its owner, so those started here need TLS keys made for them.

    In a batch system each job has a Dask worker of its own, so that the wall time asked for is the job's.
    """

    def __init__(self, dispatch: Dispatch) -> None:
        super().__init__(dispatch)
        if not all(map(find_spec, ["distributed", "dask_jobqueue", "cryptography"])):
            raise SetupError('[dispatch] kind "dask" needs an extra; in the checkout, run: pip install ".[dask]"')
        self._where = (dispatch.scheduler or "").strip()
        self._system = self._where.lower() if "://" not in self._where else ""
        if self._system and self._system not in CLUSTERS:
            raise SetupError(
                f"[dispatch] scheduler must be an address such as tls://host:8786, or {', '.join(CLUSTERS)}"
            )
        self._open = ExitStack()
        self._client: Client | None = None

    def start(self, job: JobFiles) -> None:
        try:
            self._client = client = self._client or self._connect(job.folder.parent)
        except (TypeError, ValueError) as error:
            raise SetupError(f"[dispatch] options: {error}") from None
        if client.status != "running":
            raise PausedError("the Dask scheduler is gone")
        name = f"job{job.attempt}"
        end_batch_job = self._submit_batch_job(client, job, name) if self._system else None
        future = client.submit(see_through, job, pure=False, resources={name: 1} if self._system else None)
        _submissions[job] = _Submission(self, future, end_batch_job)

    def close(self) -> None:
        for job, submission in list(_submissions.items()):
            if submission.backend is self:
                self.release(job)
        self._client = None
        leaving.set()
        self._open.close()
        leaving.clear()

    @staticmethod
    def holds(job: JobFiles) -> bool:
        submission = _submissions.get(job)
        waiting = submission is not None and not submission.future.done() and job.claim() is None
        return waiting and not job.file("left").exists()

    @staticmethod
    def release(job: JobFiles) -> None:
        """Dask forgets the task along with its future."""
        if submission := _submissions.pop(job, None):
            if submission.future.status == "error":
                log.warning("a Dask worker could not run %s: %r", job.folder.name, submission.future.exception())
            if submission.end_batch_job:
                submission.end_batch_job()

    def _submit_batch_job(self, client: Client, job: JobFiles, name: str) -> Callable[[], None]:
        """Returns what ends it. It is not left to the cluster's own scaling, which hides a refusal."""
        cluster = client.cluster
        options = options_for(job, name, self._system, cluster.new_spec["options"])
        batch_job = cluster.job_cls(cluster.scheduler_address, name=name, **options)
        try:
            cluster.sync(batch_job.start)
        except FileNotFoundError as error:
            raise SetupError(f"[dispatch] scheduler needs {error.filename}; run the campaign on a login node") from None
        except (RuntimeError, ValueError) as error:
            raise RefusedError(f"{self._system.upper()} refused a job: {' '.join(str(error).split())}") from None
        return lambda: cluster.sync(batch_job.close)

    def _connect(self, shared: Path) -> Client:
        from distributed import Client, LocalCluster

        for name in ("distributed", "dask_jobqueue"):  # they report every worker that comes or goes
            logging.getLogger(name).setLevel(logging.CRITICAL)
        dispatch = self.dispatch
        enter = self._open.enter_context
        if "://" in self._where:
            return enter(Client(self._where, set_as_default=False, **dispatch.options))
        usual: dict[str, Any] = {"security": True, "protocol": "tls://", "silence_logs": logging.CRITICAL}
        if not self._system:
            # Threads are enough: each only waits for a worker process.
            usual |= {"host": "127.0.0.1", "processes": False, "n_workers": 1, "threads_per_worker": dispatch.slots}
            usual |= {"dashboard_address": None, "scheduler_kwargs": _no_pages(), "memory_limit": 0}
            cluster = enter(LocalCluster(**usual | dispatch.options))
        else:
            on_interrupt = signal.getsignal(signal.SIGINT)
            import dask_jobqueue

            if signal.getsignal(signal.SIGINT) is not on_interrupt:  # importing it makes Ctrl-C a silent exit
                signal.signal(signal.SIGINT, on_interrupt)
            usual["log_directory"] = str(shared / "dask")
            usual["shared_temp_directory"] = str(shared)  # for the keys, which only their owner can read
            options = usual | queue_options(self._system, dispatch)
            options["scheduler_options"] = _no_pages() | options.get("scheduler_options", {})
            cluster = enter(getattr(dask_jobqueue, CLUSTERS[self._system])(**options))
        return enter(Client(cluster, set_as_default=False))


def _no_pages() -> dict[str, Any]:
    """A scheduler serves some pages even without a dashboard."""
    return {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
