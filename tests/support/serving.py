"""Commands and plain gRPC calls that the tests and benchmarks of the server share."""

import json
import re
import subprocess
from pathlib import Path

import grpc
from processes import wait_until
from quarry_rl import messages as pb

CHUNK_BYTES = 1 << 20
SERVING = b"\x08\x01"
NOT_SERVING = b"\x08\x02"


def quarryd(*arguments, succeeds=True):
    """Run it to the end. Return what it printed: on stdout if it succeeds, else on stderr."""
    result = subprocess.run(
        ["quarryd", *map(str, arguments)], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert result.returncode == 0 if succeeds else result.returncode > 0, result.stderr
    return result.stdout if succeeds else result.stderr


def administrator(server):
    return json.loads((server.data_dir / "security/admin.json").read_text())


def connect(credentials):
    security = grpc.ssl_channel_credentials(credentials["certificate"].encode())
    if credentials["token"]:
        token = grpc.access_token_call_credentials(credentials["token"])
        security = grpc.composite_channel_credentials(security, token)
    name = ("grpc.ssl_target_name_override", credentials["server_name"])
    return grpc.secure_channel(
        credentials["address"], security, [name, ("grpc.use_local_subchannel_pool", 1)]
    )


def config(env="CartPole-v1", learner="q-learning", options=None, **fields):
    return pb.SessionConfig(env=env, learner=pb.Player(name=learner, options=options), **fields)


def create(rpc, name, steps=0, paused=False, **fields):
    """A session on `config(**fields)`."""
    target = pb.Target(steps=steps)
    request = pb.CreateSessionRequest(
        name=name, config=config(**fields), target=target, paused=paused
    )
    return rpc.CreateSession(request)


def branch(rpc, name, checkpoint, **fields):
    return rpc.CreateSession(pb.CreateSessionRequest(name=name, checkpoint=checkpoint, **fields))


def progress(rpc, name):
    return rpc.GetSession(pb.GetSessionRequest(name=name)).progress


def pause(rpc, name):
    return rpc.PauseSession(pb.PauseSessionRequest(name=name)).progress


def resume(rpc, name, steps):
    rpc.ResumeSession(pb.ResumeSessionRequest(name=name, target=pb.Target(steps=steps)))


def delete(rpc, name):
    rpc.DeleteSession(pb.DeleteSessionRequest(name=name))


def finish(rpc, name):
    """Wait until the session has reached its target, and return its progress."""
    *_, last = rpc.WatchMetrics(pb.WatchMetricsRequest(name=name, interval_seconds=60))
    assert last.progress.state == pb.Progress.STATE_FINISHED, last.progress
    return last.progress


def wait_for_steps(rpc, name, steps=1):
    wait_until(lambda: progress(rpc, name).steps >= steps)


def save(rpc, name, checkpoint_id=""):
    return rpc.SaveCheckpoint(pb.SaveCheckpointRequest(session=name, id=checkpoint_id))


def download(rpc, name):
    responses = rpc.DownloadCheckpoint(pb.DownloadCheckpointRequest(name=name))
    return b"".join(response.chunk for response in responses)


def upload(rpc, data, upload_id=""):
    return rpc.UploadCheckpoint(
        pb.UploadCheckpointRequest(id=upload_id, chunk=data[start : start + CHUNK_BYTES])
        for start in range(0, len(data) or 1, CHUNK_BYTES)
    )


def _all_pages(call, request, field):
    while True:
        page = call(request)
        yield from getattr(page, field)
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def sessions(rpc, page_size=1000):
    """The progress of every session, by name."""
    pages = _all_pages(rpc.ListSessions, pb.ListSessionsRequest(page_size=page_size), "sessions")
    return {session.name: session.progress for session in pages}


def checkpoints(rpc, session=""):
    request = pb.ListCheckpointsRequest(session=session, page_size=1000)
    return {kept.name: kept for kept in _all_pages(rpc.ListCheckpoints, request, "checkpoints")}


def refusal(call, *arguments, **keywords):
    """The error of a call that must fail, as "CODE: message"."""
    try:
        call(*arguments, **keywords)
    except grpc.RpcError as error:
        return f"{error.code().name}: {error.details()}"
    raise AssertionError("the call succeeded")


def health(channel, service=""):
    request = b"\n" + bytes([len(service)]) + service.encode()
    return channel.unary_unary("/grpc.health.v1.Health/Check")(request, timeout=10)


def metrics(server):
    """Every series, with its labels as they are written, and its value."""
    lines = re.findall(r"(?m)^([^#\s]\S*) (\S+)$", server.scrape())
    return {series: float(value) for series, value in lines}


def peak_bytes(server):
    """The most memory that its process has had in use."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024
