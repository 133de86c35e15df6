"""Other ways to step a remote CartPole. Run as a script, this serves the one that it is told to.

Each peer has a Unix socket where it can, and the quickest documented way to use it.
"""

import contextlib
import itertools
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

import grpc
import gymnasium
import numpy as np
from paired import rate

TASK = "CartPole-v1"


def cart_pole():
    return gymnasium.make(TASK, disable_env_checker=True)


def random_actions():
    return itertools.cycle(np.random.default_rng(0).integers(2, size=1009).tolist())


def gymnasium_rate(env):
    """A function that measures anything with Gymnasium's `reset` and `step`."""
    actions = random_actions()
    env.reset(seed=0)

    def step():
        _, _, terminated, truncated, _ = env.step(next(actions))
        if terminated or truncated:
            env.reset()
        return 1

    return lambda: rate(step)


def dm_env_rpc_rate(address):
    """The official client with no adaptor around it. Any server of the protocol will do."""
    from dm_env_rpc.v1 import connection, tensor_utils
    from dm_env_rpc.v1 import dm_env_rpc_pb2 as dm

    link = connection.Connection(grpc.insecure_channel(address))
    world = link.send(dm.CreateWorldRequest(settings={"env": tensor_utils.pack_tensor(TASK)}))
    specs = link.send(dm.JoinWorldRequest(world_name=world.world_name)).specs
    wanted = list(specs.observations)
    requests = [
        dm.StepRequest(
            actions={uid: tensor_utils.pack_tensor(action) for uid in specs.actions},
            requested_observations=wanted,
        )
        for action in (0, 1)
    ]
    actions = random_actions()

    def step():
        response = link.send(requests[next(actions)])
        for tensor in response.observations.values():
            tensor_utils.unpack_tensor(tensor)
        # The step after an episode's last is a reset.
        return response.state == dm.RUNNING

    return lambda: rate(step)


class DmEnvRpc:
    label = "a Python dm_env_rpc server"
    connect = staticmethod(dm_env_rpc_rate)

    @staticmethod
    def serve(path):
        from dm_env_rpc.v1 import dm_env_rpc_pb2 as dm
        from dm_env_rpc.v1 import dm_env_rpc_pb2_grpc as dm_grpc

        class Servicer(dm_grpc.EnvironmentServicer):
            def Process(self, requests, context):
                env, running = cart_pole(), False
                for request in requests:
                    response = dm.EnvironmentResponse()
                    if request.HasField("step"):
                        reward, ended = 0.0, False
                        if running:
                            action = request.step.actions[1].int64s.array[0]
                            observation, reward, *flags, _ = env.step(action)
                            ended = any(flags)
                        else:
                            observation, _ = env.reset()
                        running = not ended
                        response.step.state = dm.RUNNING if running else dm.TERMINATED
                        response.step.observations[1].floats.array[:] = observation.tolist()
                        response.step.observations[1].shape.append(4)
                        response.step.observations[2].floats.array.append(reward)
                    elif request.HasField("join_world"):
                        specs = response.join_world.specs
                        specs.actions[1].name = "action"
                        specs.observations[1].name = "observation"
                        specs.observations[2].name = "reward"
                    else:
                        response.create_world.SetInParent()
                    yield response

        server = grpc.server(ThreadPoolExecutor(2))
        dm_grpc.add_EnvironmentServicer_to_server(Servicer(), server)
        server.add_insecure_port(f"unix:{path}")
        server.start()
        print(f"unix:{path}", flush=True)
        server.wait_for_termination()


class RlMesh:
    label = "RLMesh"

    @staticmethod
    def connect(address):
        from rlmesh.numpy import RemoteEnv

        return gymnasium_rate(RemoteEnv(address))

    @staticmethod
    def serve(path):
        from rlmesh import EnvServer

        os.environ["RLMESH_WORKFLOW_EDITION"] = ""
        server = EnvServer(cart_pole(), f"unix://{path}")
        print(server.address, flush=True)
        server.serve()


class OpenEnv:
    label = "OpenEnv"

    @staticmethod
    def connect(address):
        import uvloop
        from openenv.core.generic_client import GenericEnvClient

        # Its synchronous wrapper would add a thread.
        loop, client, actions = uvloop.new_event_loop(), GenericEnvClient(address), random_actions()
        loop.run_until_complete(client.connect())
        loop.run_until_complete(client.reset())

        async def steps(count=50):
            for _ in range(count):
                result = await client.step({"push": next(actions)})
                np.asarray(result.observation["state"], np.float32)
                if result.done:
                    await client.reset()
            return count

        return lambda: rate(lambda: loop.run_until_complete(steps()))

    @staticmethod
    def serve(path):
        import uvicorn
        import uvloop
        from openenv.core.env_server import Action, Environment, Observation, State
        from openenv.core.env_server.http_server import create_fastapi_app

        class Push(Action):
            push: int

        class Seen(Observation):
            state: list[float]

        class CartPole(Environment):
            state: ClassVar = State()

            def __init__(self):
                super().__init__()
                self.env = cart_pole()

            def reset(self, seed=None, episode_id=None, **_):
                return Seen(state=self.env.reset(seed=seed)[0].tolist())

            def step(self, action, timeout_s=None, **_):
                observation, reward, *flags, _ = self.env.step(action.push)
                return Seen(state=observation.tolist(), reward=reward, done=any(flags))

            # With these, it steps on its event loop instead of a thread pool.
            async def reset_async(self, seed=None, episode_id=None, **_):
                return self.reset(seed)

            async def step_async(self, action, timeout_s=None, **_):
                return self.step(action)

        listener = socket.create_server(("127.0.0.1", 0))
        app = create_fastapi_app(CartPole, Push, Seen)
        config = uvicorn.Config(app, log_level="critical", ws_per_message_deflate=False)
        print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        uvloop.run(uvicorn.Server(config).serve([listener]))


PEERS = {peer.__name__: peer for peer in (RlMesh, OpenEnv, DmEnvRpc)}


@contextlib.contextmanager
def serving(*command):
    """Run a server that prints its address and ends with its stdin. None if it does not start."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        yield process.stdout.readline().strip() or None


def start(stack, name, folder):
    """A function that measures the peer, or None if it is not installed."""
    address = stack.enter_context(serving(sys.executable, __file__, name, f"{folder}/{name}"))
    if address is None:
        return None
    # Some print their address just before they listen.
    time.sleep(0.5)
    return PEERS[name].connect(address)


if __name__ == "__main__":
    threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
    PEERS[sys.argv[1]].serve(sys.argv[2])
