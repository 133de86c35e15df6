"""A study's runs as Ray tasks. Ray places and retries them; each node has one quarryd."""

import contextlib
from collections.abc import Generator
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from quarry_rl import messages as pb
from quarry_rl._connection import Connection
from quarry_rl._private_server import PrivateServer
from quarry_rl.errors import UnavailableError

_RETRIES = 5
_SECONDS_TO_STOP = 10


def _actor_on(node: str, kind: type) -> Any:
    here = NodeAffinitySchedulingStrategy(node, soft=False)
    options = {"num_cpus": 0, "max_restarts": -1, "max_task_retries": _RETRIES}
    return ray.remote(scheduling_strategy=here, **options)(kind).remote()


def _this_node() -> str:
    return str(ray.get_runtime_context().get_node_id())


class _NodeServer:
    """Keeps a quarryd, which stops when this actor ends."""

    def __init__(self) -> None:
        self._server: PrivateServer | None = None

    def address(self) -> str:
        if self._server is None or not self._server.running:
            self._server = PrivateServer(None)
        return self._server.address

    def stop(self) -> None:
        if self._server is not None:
            self._server.stop()


class _Servers:
    """Owns the nodes' servers, so that they outlive workers and end with the driver."""

    def __init__(self) -> None:
        self._actors: dict[str, Any] = {}

    def on(self, node: str) -> Any:
        if node not in self._actors:
            self._actors[node] = _actor_on(node, _NodeServer)
        return self._actors[node]

    def stop(self) -> None:
        """Killing the actors would stop the servers too, but leave their folders behind."""
        stops = [actor.stop.remote() for actor in self._actors.values()]
        ray.wait(stops, num_returns=len(stops), timeout=_SECONDS_TO_STOP)


# Messages cross as bytes, since their classes are made at import and cannot be pickled.
def _make_run(servers: Any, study: bytes, index: int, total: int) -> bytes:
    # ray.get would give up this task's CPU, and Ray would start a worker for each waiting run.
    server = servers.on.remote(_this_node()).future().result()
    address = server.address.remote().future().result()
    others = [other for other in range(total) if other != index]
    request = pb.RunStudyRequest(study=pb.Study.FromString(study), done=others)
    with contextlib.closing(Connection(address, 0.0)) as connection:
        *_, last = connection.stream("RunStudy", request, pb.RunStudyResponse)
    if not last.HasField("run"):
        raise UnavailableError(f"the node's quarryd did not make run {index}")
    return last.SerializeToString()


def fan_out(
    connection: Connection, request: pb.RunStudyRequest
) -> Generator[pb.RunStudyResponse, None, None]:
    """What RunStudy would send. The connection's own server only checks the study."""
    # Any other call would have Ray start a cluster of its own, with a dashboard.
    if not ray.is_initialized():
        raise UnavailableError('on_ray needs a Ray cluster; join yours with ray.init("auto")')
    with contextlib.closing(connection.follow("RunStudy", request, pb.RunStudyResponse)) as check:
        accepted = next(check)
    yield accepted

    servers = _actor_on(_this_node(), _Servers)
    study = ray.put(request.study.SerializeToString())
    lost = [UnavailableError, ray.exceptions.RayActorError]
    task = ray.remote(num_cpus=1, max_retries=_RETRIES, retry_exceptions=lost)(_make_run)
    wanted = sorted(set(range(accepted.total_runs)) - set(request.done))
    pending = [task.remote(servers, study, index, accepted.total_runs) for index in wanted]
    try:
        while pending:
            (ready,), pending = ray.wait(pending)
            yield pb.RunStudyResponse.FromString(ray.get(ready))
    finally:
        if ray.is_initialized():
            for unfinished in pending:
                ray.cancel(unfinished)
            ray.wait([servers.stop.remote()], timeout=_SECONDS_TO_STOP)
            ray.kill(servers)
