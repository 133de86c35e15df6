"""DeepMind's own client and compliance suites against the server, and what the suites leave out."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import gymnasium
import numpy as np
import pytest
from dm_env_rpc.v1 import compliance, dm_env_adaptor
from dm_env_rpc.v1 import dm_env_rpc_pb2 as dm
from dm_env_rpc.v1.connection import Connection
from dm_env_rpc.v1.error import DmEnvRpcError
from dm_env_rpc.v1.extensions.properties import PropertiesExtension
from dm_env_rpc.v1.tensor_utils import pack_tensor, unpack_tensor
from google.protobuf.any_pb2 import Any
from processes import wait_until


def tensors(**settings):
    return {name: pack_tensor(value) for name, value in settings.items()}


def create(connection, env, **settings):
    return connection.send(dm.CreateWorldRequest(settings=tensors(env=env, **settings))).world_name


def join(connection, world, **settings):
    return connection.send(
        dm.JoinWorldRequest(world_name=world, settings=tensors(**settings))
    ).specs


def step(connection, action=None):
    """The state and the observation."""
    actions = {} if action is None else {1: pack_tensor(action)}
    response = connection.send(dm.StepRequest(actions=actions, requested_observations=[1]))
    return response.state, unpack_tensor(response.observations[1])


@pytest.fixture
def connect(shared_server):
    with grpc.insecure_channel(shared_server.address) as channel:
        yield lambda: Connection(channel)


class InWorld:
    env = "CartPole-v1"
    connection = world_name = None

    @pytest.fixture(autouse=True)
    def world(self, connect):
        self.connection = connect()
        self.world_name = create(self.connection, self.env)


class TestCreateDestroyWorld(InWorld, compliance.CreateDestroyWorld):
    required_world_settings = tensors(env="CartPole-v1")
    invalid_world_settings = tensors(seed=-1, wind=3, goal="angle is", sutton_barto_reward=[1, 2])
    has_multiple_world_support = True


class TestJoinLeaveWorld(InWorld, compliance.JoinLeaveWorld):
    invalid_join_settings = tensors(seat="nobody", colour="red")


class TestReset(InWorld, compliance.Reset):
    def join_world(self):
        return join(self.connection, self.world_name)


class TestResetWorld(InWorld, compliance.ResetWorld):
    pass


class TestStep(InWorld, compliance.Step):
    specs = None

    def setUp(self):
        super().setUp()
        self.specs = join(self.connection, self.world_name)


class TestStepWithRealActions(TestStep):
    env = "Pendulum-v1"


class TestStepWithMasks(TestStep):
    env = "Taxi-v3"


@pytest.mark.parametrize(
    ("name", "action", "discount"), [("CartPole-v1", 1, 0), ("MountainCar-v0", 2, 1)]
)
def test_the_adaptor_plays_gymnasiums_episodes(connect, name, action, discount):
    ours, _ = dm_env_adaptor.create_and_join_world(connect(), {"env": name, "seed": 3}, {})
    theirs = gymnasium.make(name)
    assert ours.action_spec()["action"].num_values == theirs.action_space.n
    for seed in (3, None):
        time_step, (expected, _) = ours.reset(), theirs.reset(seed=seed)
        while not time_step.last():
            np.testing.assert_allclose(time_step.observation["observation"], expected, atol=1e-5)
            time_step = ours.step({"action": action})
            expected, reward, terminated, truncated, _ = theirs.step(action)
            assert (time_step.reward, time_step.last()) == (reward, terminated or truncated)
        np.testing.assert_allclose(time_step.observation["observation"], expected, atol=1e-5)
        assert time_step.discount == discount


def test_resets_interrupt_and_seed(connect):
    agent, other = connect(), connect()
    world = create(agent, "CartPole-v1", seed=1)
    join(agent, world)
    _, start = step(agent)
    _, last = step(agent, 0)

    other.send(dm.ResetWorldRequest(world_name=world, settings=tensors(seed=1)))
    np.testing.assert_equal(step(agent, 0), (dm.INTERRUPTED, last))
    np.testing.assert_equal(step(agent), (dm.RUNNING, start))
    agent.send(dm.ResetRequest())
    assert (step(agent)[1] != start).all()
    agent.send(dm.ResetWorldRequest(world_name=world, settings=tensors(seed=1)))
    np.testing.assert_equal(step(agent), (dm.RUNNING, start))
    agent.send(dm.ResetRequest(settings=tensors(seed=1)))
    np.testing.assert_equal(step(agent), (dm.RUNNING, start))


def test_errors_name_their_cause_and_leave_the_stream_usable(connect):
    agent, other = connect(), connect()
    world = create(agent, "Pendulum-v1")
    join(agent, world)
    step(agent)
    for attempt, message in (
        (lambda: step(agent, np.float32([np.nan])), "(?i)nan"),
        (lambda: step(agent, [0.5]), "DOUBLE; it must be FLOAT"),
        (lambda: step(agent, np.float32([0, 0])), r"its shape is \[1\]"),
        (lambda: agent.send(Any(type_url="type.googleapis.com/x")), "extension"),
        (lambda: agent.send(dm.DestroyWorldRequest(world_name=world)), "leave it first"),
        (lambda: join(other, world), "taken"),
    ):
        with pytest.raises(DmEnvRpcError, match=message):
            attempt()
    assert step(agent, np.float32([0.5]))[0] == dm.RUNNING

    other.send(dm.DestroyWorldRequest(world_name=world))
    with pytest.raises(DmEnvRpcError, match="destroyed"):
        step(agent)


def test_agents_share_a_world_and_step_together(connect):
    hunters = [connect(), connect()]
    world = create(hunters[0], "PreyHunters-v0", hunters=2, edges="walls")
    with pytest.raises(DmEnvRpcError, match="hunter_0, hunter_1"):
        join(hunters[0], world)
    for index, hunter in enumerate(hunters):
        join(hunter, world, seat=f"hunter_{index}")
        step(hunter)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(step, hunters[0])
        with pytest.raises(TimeoutError):
            first.result(0.1)
        assert step(hunters[1])[0] == first.result()[0] == dm.RUNNING


def hunt_of_two(connect):
    hunters = [connect(), connect()]
    world = create(hunters[0], "PreyHunters-v0", hunters=2, edges="walls", seed=4)
    for index, hunter in enumerate(hunters):
        join(hunter, world, seat=f"hunter_{index}")
    return world, hunters


def test_a_games_reset_waits_until_every_agent_has_been_interrupted(connect):
    world, hunters = hunt_of_two(connect)
    starts = [step(hunter) for hunter in hunters]
    request = dm.ResetWorldRequest(world_name=world, settings=tensors(seed=4))
    with ThreadPoolExecutor() as pool:
        list(pool.map(step, hunters, [0, 0]))
        waiting_for_its_partner = pool.submit(step, hunters[0])
        reset = pool.submit(connect().send, request)
        assert waiting_for_its_partner.result()[0] == dm.INTERRUPTED
        with pytest.raises(TimeoutError):
            reset.result(0.1)
        assert step(hunters[1])[0] == dm.INTERRUPTED
        reset.result()
        np.testing.assert_equal([step(hunter) for hunter in hunters], starts)

        # A caller that plays is not interrupted itself, and a seed that is left out moves on.
        waiting_for_its_partner = pool.submit(step, hunters[0])
        hunters[1].send(dm.ResetWorldRequest(world_name=world))
        assert waiting_for_its_partner.result()[0] == dm.INTERRUPTED
        fresh = [step(hunter) for hunter in hunters]
        assert fresh[1][0] == dm.RUNNING and (fresh[1][1] != starts[1][1]).any()
        assert [state for state, _ in pool.map(step, hunters)] == [dm.RUNNING] * 2


def test_a_reset_is_not_held_up_by_agents_that_go_nor_kept_by_a_caller_that_does(server, q):
    world, hunters = hunt_of_two(lambda: Connection(server.channel))
    request = dm.ResetWorldRequest(world_name=world)
    with ThreadPoolExecutor() as pool:
        reset = pool.submit(Connection(server.channel).send, request)
        wait_until(lambda: not q.sessions())
        for hunter in hunters:
            hunter.send(dm.LeaveWorldRequest())
        reset.result()

        join(hunters[0], world, seat="hunter_0")
        with grpc.insecure_channel(server.address) as channel:
            reset = pool.submit(Connection(channel).send, request)
            wait_until(lambda: not q.sessions())
        assert reset.exception()
    assert step(hunters[0])[0] == dm.RUNNING


def test_properties_describe_the_server_and_the_seat(connect):
    agent = connect()
    properties = PropertiesExtension(agent)
    assert list(properties.specs()) == ["environments"]
    assert "Taxi-v3" in properties["environments"]
    join(agent, create(agent, "MountainCar-v0", goal="position is high"))
    assert list(properties["observation_names"]) == ["position", "velocity"]
    assert (properties["env"], properties["goal"]) == ("MountainCar-v0", "position is high")
    for key, spec in properties.specs().items():
        assert spec.readable and not spec.writable
        assert spec.spec.shape == np.shape(properties[key])
    with pytest.raises(KeyError):
        properties["colour"]
    with pytest.raises(PermissionError):
        properties["env"] = "Taxi-v3"


def test_a_session_can_be_joined_by_name(server, q):
    session = q.create_session("PreyHunters-v0", "chase", seats={"hunter_1": "remote"}, name="hunt")
    agent = Connection(server.channel)
    join(agent, "hunt")
    for _ in range(4):
        step(agent)
    assert session.pause().steps == 3


def test_a_vanished_client_leaves_no_session(server, q):
    with grpc.insecure_channel(server.address) as channel:
        agent = Connection(channel)
        join(agent, create(agent, "CartPole-v1"))
        assert len(q.sessions()) == 1
    wait_until(lambda: not q.sessions())
