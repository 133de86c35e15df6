"""TLS, tokens and roles, on servers of the tests' own."""

import hashlib
import http.client
import json
import queue
import ssl
import subprocess

import grpc
import pytest
import serving as s
from dm_env_rpc.v1 import dm_env_rpc_pb2
from processes import wait_until
from quarry_rl import messages as pb
from quarry_rl._stubs import Stubs
from serving import administrator, connect, quarryd

ROLES = ["watch", "seat", "member", "admin"]
# Every other call needs a member, so a new one is taken to until it is listed here.
WEAKEST_ROLE = dict.fromkeys(
    [
        "ListEnvironments",
        "ListLearners",
        "GetSession",
        "ListSessions",
        "DrawSession",
        "WatchMetrics",
        "WatchTransitions",
        "WriteRecording",
        "ServerReflectionInfo",
        "Watch",
    ],
    "watch",
) | {"PlaySeat": "seat", "Process": "seat"}


def every_path():
    methods = [*pb.METHODS.values()]
    methods += dm_env_rpc_pb2.DESCRIPTOR.services_by_name["Environment"].methods
    return [f"/{method.containing_service.full_name}/{method.name}" for method in methods] + [
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
        "/grpc.health.v1.Health/Watch",
    ]


def issue(server, name, role, *more):
    flags = ["--address", server.address, "--name", name, "--role", role, *more]
    credentials = json.loads(quarryd("credentials", "--data-dir", server.data_dir, *flags))
    wait_until(lambda: outcome(credentials, "/quarry.v1.CatalogService/ListLearners") == "OK")
    return credentials


def outcome(credentials, path):
    """The status of a call with one empty message, which any kind of method takes."""
    with connect(credentials) as channel:
        try:
            next(channel.stream_stream(path)(iter([b""]), timeout=20), None)
        except grpc.RpcError as error:
            return error.code().name
    return "OK"


def join(rpc, session, *seats):
    opening = pb.Join(session=session, seats=seats, player_id="x" * 16, replace=True)
    return next(rpc.PlaySeat(iter([pb.PlaySeatRequest(join=opening)]))).joined


@pytest.fixture
def secure(start_server):
    return start_server("--secure", tcp=True, metrics=True)


def test_every_call_refuses_a_missing_wrong_or_too_weak_token(secure):
    holders = {
        role: issue(secure, role, role, *["--session", "a", "--seat", "b"] * (role == "seat"))
        for role in ROLES
    }
    admin = holders["admin"]
    for path in every_path():
        for token in ("", "wrong", admin["token"][:-1]):
            assert outcome(admin | {"token": token}, path) == "UNAUTHENTICATED", path
        weakest = ROLES.index(WEAKEST_ROLE.get(path.rsplit("/", 1)[1], "member"))
        for role in ROLES[:weakest]:
            assert outcome(holders[role], path) == "PERMISSION_DENIED", (path, role)
        assert outcome(admin, path) not in ("UNAUTHENTICATED", "PERMISSION_DENIED"), path
    assert "UNAVAILABLE" in s.refusal(s.sessions, secure.rpc)
    assert s.health(connect(admin | {"token": ""})) == s.SERVING
    assert not any(holder["token"] in secure.log() for holder in holders.values())


def test_a_strangers_health_check_gets_only_a_moment_to_arrive(secure):
    stranger = connect(administrator(secure) | {"token": ""})
    silence = queue.Queue()
    check = stranger.stream_unary("/grpc.health.v1.Health/Check")
    assert s.refusal(check, iter(silence.get, None), timeout=30).startswith("CANCELLED")
    silence.put(None)
    assert s.health(stranger, "storage") == s.SERVING
    assert s.refusal(s.health, stranger, "other").startswith("NOT_FOUND")


def test_a_token_file_that_could_not_be_read_works_once_it_can(secure):
    ada = issue(secure, "ada", "watch")
    tokens = secure.data_dir / "security/tokens"
    file = tokens / hashlib.sha256(ada["token"].encode()).hexdigest()
    text = file.read_text()
    file.write_text("")
    ada["address"] = secure.restart().address
    assert outcome(ada, every_path()[-1]) == "UNAUTHENTICATED"
    file.write_text(text)
    wait_until(lambda: outcome(ada, every_path()[-1]) == "OK")
    assert secure.log().count("token file ignored") == 1


def test_a_member_reaches_only_their_own_even_after_a_restart(secure):
    credentials = [issue(secure, name, "member") for name in ("ada", "bo")]
    ada = Stubs(connect(credentials[0]))
    s.create(ada, "hers", paused=True)
    uploaded = s.upload(ada, s.download(ada, "sessions/hers")).name
    secure.restart(crash=True)
    ada, bo, admin = (
        Stubs(connect(each))
        for each in (
            *({**c, "address": secure.address} for c in credentials),
            administrator(secure),
        )
    )
    for attempt in [
        lambda: s.progress(bo, "hers"),
        lambda: s.pause(bo, "hers"),
        lambda: s.resume(bo, "hers", 1),
        lambda: s.delete(bo, "hers"),
        lambda: s.save(bo, "hers"),
        lambda: s.finish(bo, "hers"),
        lambda: s.checkpoints(bo, "hers"),
        lambda: s.download(bo, "sessions/hers"),
        lambda: s.download(bo, uploaded),
        lambda: s.branch(bo, "his", "sessions/hers/checkpoints/latest"),
        lambda: bo.DeleteCheckpoint(pb.DeleteCheckpointRequest(name=uploaded)),
        lambda: bo.EvaluateSession(pb.EvaluateSessionRequest(name="hers")),
        lambda: bo.Predict(pb.PredictRequest(session="hers")),
        lambda: bo.Teach(pb.TeachRequest(session="hers")),
        lambda: join(bo, "hers"),
    ]:
        assert s.refusal(attempt).startswith("PERMISSION_DENIED")
    assert s.sessions(bo) == s.checkpoints(bo) == {}
    assert "hers" not in s.refusal(s.progress, bo, "herd")
    assert s.sessions(ada).keys() == s.sessions(admin).keys() == {"hers"}
    s.delete(ada, "hers")


def test_a_seat_token_plays_one_seat_of_one_session(secure):
    admin = Stubs(connect(administrator(secure)))
    for name in ("hunt", "other"):
        s.create(admin, name, env="PreyHunters-v0", learner="remote")
    guest = Stubs(
        connect(issue(secure, "guest", "seat", "--session", "hunt", "--seat", "hunter_1"))
    )
    assert join(guest, "hunt", "hunter_1").seats == ["hunter_1"]
    for session, *seats in (["hunt", "hunter_0"], ["hunt", "hunter_1", "hunter_0"], ["other"]):
        assert s.refusal(join, guest, session, *seats).startswith("PERMISSION_DENIED")
    assert list(s.sessions(guest)) == ["hunt"]
    creating = pb.Join(session="new", player_id="x" * 16, create=s.config(learner="remote"))
    stream = guest.PlaySeat(iter([pb.PlaySeatRequest(join=creating)]))
    assert s.refusal(next, stream).startswith("PERMISSION_DENIED")


def test_a_watcher_gets_sampled_streams_only_until_revoked(secure):
    s.create(Stubs(connect(administrator(secure))), "a", paused=True)
    watcher = Stubs(connect(issue(secure, "eve", "watch")))
    complete = watcher.WatchTransitions(pb.WatchTransitionsRequest(name="a"))
    assert s.refusal(next, complete).startswith("PERMISSION_DENIED")
    sampled = watcher.WatchTransitions(pb.WatchTransitionsRequest(name="a", sampled=True))
    next(sampled)
    quarryd("revoke", "eve", "--data-dir", secure.data_dir)
    assert s.refusal(next, sampled).startswith("CANCELLED")
    assert s.refusal(s.sessions, watcher).startswith("UNAUTHENTICATED")
    assert json.loads(quarryd("users", "--data-dir", secure.data_dir))["name"] == "admin"


def test_metrics_need_tls_and_a_token_that_sees_everything(secure):
    watch, member = issue(secure, "prometheus", "watch"), issue(secure, "ada", "member")
    trust = ssl.create_default_context(cadata=watch["certificate"])

    def scrape(token, method="GET"):
        link = http.client.HTTPSConnection(secure.metrics_address, context=trust, timeout=10)
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        link.request(method, "/metrics", headers=headers)
        response = link.getresponse()
        return response.status, response.read().decode()

    assert [scrape(token)[0] for token in ("", "wrong", member["token"])] == [401, 401, 403]
    for method in ("POST", "PUT", "DELETE"):
        assert [scrape(token, method)[0] for token in ("", watch["token"])] == [405, 405]
    status, text = scrape(watch["token"])
    assert status == 200
    assert "quarry_certificate_expiry_timestamp_seconds" in text
    assert watch["token"] not in text


def test_beyond_loopback_it_is_safe_unless_told_otherwise(start_server):
    server = start_server("--listen", "0.0.0.0:0")
    admin = administrator(server)
    assert s.sessions(Stubs(connect(admin))) == {}
    assert outcome(admin | {"token": ""}, every_path()[0]) == "UNAUTHENTICATED"
    files = list(server.data_dir.rglob("*"))
    assert all(path.stat().st_mode & 0o077 == 0 for path in [server.data_dir, *files])
    holding = [path.name for path in files if path.is_file() and admin["token"] in path.read_text()]
    assert holding == ["admin.json"]
    server.restart()
    assert administrator(server) == admin
    assert "--insecure excludes" in quarryd(
        "--secure", "--insecure", "--listen=127.0.0.1:0", "--metrics-listen=off", succeeds=False
    )


def test_a_certificate_and_a_token_of_the_operators_own(start_server, tmp_path):
    for name in ("own", "other"):
        subprocess.run(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab"
            f" -addext subjectAltName=DNS:lab.example -keyout {name}.key -out {name}.crt".split(),
            cwd=tmp_path,
            check=True,
            capture_output=True,
        )
    (tmp_path / "token").write_text("\ufeff" + "t" * 40 + "\r\n")
    certificate = ["--tls-cert", tmp_path / "own.crt", "--tls-key"]
    server = start_server(
        *certificate, tmp_path / "own.key", "--admin-token-file", tmp_path / "token", tcp=True
    )
    member = issue(server, "ada", "member")
    assert member["certificate"] == (tmp_path / "own.crt").read_text()
    assert member["server_name"] == "lab.example"
    assert s.sessions(Stubs(connect(member | {"token": "t" * 40}))) == {}
    assert not (server.data_dir / "security/admin.json").exists()
    mismatched = [*certificate, tmp_path / "other.key", "--listen=127.0.0.1:0"]
    assert "not that of" in quarryd(*mismatched, "--metrics-listen=off", succeeds=False)


def test_both_clients_take_the_credentials_file_under_any_host_name(secure, quarry, tmp_path):
    import quarry_rl

    credentials = issue(secure, "ada", "member")
    credentials["address"] = secure.address.replace("127.0.0.1", "localhost")
    (tmp_path / "ada.json").write_text(json.dumps(credentials))
    flags = ["--env", "CartPole-v1", "--learner", "cmac", "--steps", 200]
    assert quarry.json("--credentials", "ada.json", "train", *flags)["steps"] == 200
    with quarry_rl.connect(credentials=tmp_path / "ada.json") as q:
        assert q.make("CartPole-v1").reset(seed=0)[0].shape == (4,)
