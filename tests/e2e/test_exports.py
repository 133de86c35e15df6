"""Exports, run by the real fuzzylite, a C compiler and NumPy, against the server's own actions."""

import ctypes
import json
import subprocess

import gymnasium
import numpy as np
import pytest
import quarry_rl

STRICT_C = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wdouble-promotion", "-Werror"]
CORTEX_M4 = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]

# Between them they use every kind of membership, several layers, and slopes.
MAPS = [
    ("CartPole-v1", "fuzzy-qmap", 1000),
    ("MountainCar-v0", "fuzzy-qmap-paper", 3000),
    ("Pendulum-v1", "fuzzyq", 3000),
    ("TrapGrid-v0", "fuzzyq-paper", 2000),
    ("MountainCar-v0", "q-learning", 2000),
    ("MountainCar-v0", "qsom", 1000),
]

EVERY_SHAPE_AND_HEDGE = """
var position = obs.position in -1 .. 0.4;
term position.left = triangle(-1, -0.7, -0.2);
term position.flat = trapezoid(-0.8, -0.55, -0.45, 0.1);
term velocity.forward = ramp(-0.01, 0.03);
if position is very left and velocity is not very forward then left;
if velocity is extremely forward or position is somewhat high then right;
if (position is flat or velocity is low) and velocity is very not near 0.01 within 0.02 then coast;
"""


@pytest.fixture(scope="module")
def client(shared_server):
    with quarry_rl.connect(shared_server.address) as client:
        yield client


def trained(client, env, learner, steps, **options):
    """A session, and the states that it met on the way."""
    session = client.create_session(env, learner, steps=steps, paused=True, **options)
    batches = session.transitions()
    session.resume()
    states = np.concatenate([batch.observations for batch in batches])
    return session, states.astype(np.float32).reshape(steps, -1)[-1000:]


def run_fuzzylite(folder, engine, states):
    """Each output's values, by name."""
    (folder / "engine.fll").write_text(engine)
    np.savetxt(folder / "in.fld", states, fmt="%.17g")
    arguments = ["-i", "engine.fll", "-of", "fld", "-d", "in.fld", "-o", "out.fld"]
    subprocess.run(["fuzzylite", *arguments, "-decimals", "12"], cwd=folder, check=True)
    return np.genfromtxt(folder / "out.fld", names=True)


def write_program(folder, header, masked=False):
    (folder / "policy.h").write_text(header)
    mask = "allowed, " if masked else ""
    (folder / "main.c").write_text(
        '#include "policy.h"\n'
        "int act(const float *x, const uint8_t *allowed, int *status) {\n"
        f"  (void)allowed;\n  return policy_act(x, {mask}status);\n}}\n"
    )


def compile_c(folder, header, masked=False):
    """A function from a state to its action and status."""
    write_program(folder, header, masked)
    command = ["cc", *STRICT_C, "-O1", "-shared", "-fPIC", "main.c", "-o", "policy.so", "-lm"]
    subprocess.run(command, cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "policy.so"))

    def act(state, mask=()):
        status = ctypes.c_int(-1)
        floats, allowed = (ctypes.c_float * len(state))(*state), bytes(map(int, mask))
        return library.act(floats, allowed, ctypes.byref(status)), status.value

    return act


def map_values(model, states):
    """Each action's value, as docs/rules.md defines it for the JSON format."""
    x = states.astype(float)
    if model["low"]:
        x = np.clip(x, np.float32(model["low"]), np.float32(model["high"]))
    z = (x - np.float32(model["offset"])) @ np.float32(model["metric"]).T
    values = 0
    for layer in model["layers"]:
        offsets = z[:, None] - np.array(layer["centres"])
        u = np.array(layer["sharpness"]) * (offsets**2).sum(2)
        weights = {
            "inverse_distance": 1 / (u + 1e-18),
            "compact": np.maximum(0, 1 - (u - u.min(1, keepdims=True)) / 16) ** 16,
            "nearest": np.eye(u.shape[1])[u.argmin(1)],
        }[layer["membership"]]
        weights /= weights.sum(1, keepdims=True)
        values += weights @ np.array(layer["values"])
        if layer["slopes"]:
            values += np.einsum("su,uak,suk->sa", weights, np.array(layer["slopes"]), offsets)
    return values


@pytest.mark.parametrize(("env", "learner", "steps"), MAPS)
def test_an_exported_map_takes_the_servers_actions(client, tmp_path, env, learner, steps):
    session, states = trained(client, env, learner, steps)
    agent = client.load(session.save(tmp_path / "map.quarry"))
    expected = np.reshape(agent.predict(states), len(states))
    exported = json.loads(session.policy().export("json"))
    menu = np.array([action["value"][0] for action in exported["actions"]])
    assert len(set(expected)) > 1

    values = map_values(exported["map"], states)
    engine = run_fuzzylite(tmp_path, session.policy().export("fll"), states)
    act = compile_c(tmp_path, session.policy().export("c"))
    for chosen in values.argmax(1), engine["action"].astype(int), [act(x)[0] for x in states]:
        assert np.mean(menu[chosen] == expected) >= 0.999
    for action in range(len(menu)):
        np.testing.assert_allclose(engine[f"q{action}"], values[:, action], atol=1e-6, rtol=1e-6)


def test_c_flags_strange_inputs_and_fits_a_cortex_m(client, tmp_path):
    session, states = trained(client, "CartPole-v1", "fuzzy-qmap", 1000)
    act = compile_c(tmp_path, session.policy().export("c"))
    assert np.mean([act(x)[1] == 0 for x in states]) > 0.98
    assert act([0, 0, 12, 0])[1] == 1
    assert act([3e38, 0, 0, -3e38]) in [(0, 1), (1, 1)]
    assert act([0, np.nan, 0, 0]) == act([-np.inf, 0, 0, 0]) == (0, 2)

    # With no library at all, so that a call to malloc or libm could not link.
    bare = ["-Os", "-ffreestanding", "-nostdlib", "-Wl,--entry=act"]
    command = ["arm-none-eabi-gcc", *STRICT_C, *CORTEX_M4, *bare, "main.c", "-o", "policy.elf"]
    subprocess.run(command, cwd=tmp_path, check=True)
    sizes = subprocess.check_output(["arm-none-eabi-size", "policy.elf"], cwd=tmp_path, text=True)
    code, data, zeroed = map(int, sizes.splitlines()[1].split()[:3])
    assert code < 32_000
    assert data == zeroed == 0


def test_c_keeps_to_a_mask(client, tmp_path):
    session, states = trained(client, "Taxi-v3", "fuzzyq", 3000)
    agent = client.load(session.save(tmp_path / "map.quarry"))
    masks = np.random.default_rng(0).random((len(states), 6)) < 0.5
    masks[:, 2] = True
    act = compile_c(tmp_path, session.policy().export("c"), masked=True)
    chosen = [act(x, mask)[0] for x, mask in zip(states, masks, strict=True)]
    observations = states.astype(int).reshape(-1, *agent.observation_space.shape)
    assert chosen == list(agent.predict(observations, masks))


def test_terms_hedges_and_precedence_agree_with_fuzzylite(client, tmp_path):
    """The engine is written here in fuzzylite's own terms, so that no exporter stands between."""
    engine = """Engine: peer
InputVariable: position
  range: -1.2 0.6
  term: tri Triangle -1 -0.7 -0.2
  term: flat Trapezoid -0.8 -0.55 -0.45 0.1
  term: falling Ramp 0 -0.9
  term: bell Gaussian -0.5 0.1
"""
    goals = [
        f"position is {hedges} {term}"
        for term in ["tri", "flat", "falling", "bell"]
        for hedges in ["", "very", "somewhat", "extremely", "not very", "very not"]
    ] + ["position is tri or position is bell and position is not flat"]
    for i in range(len(goals)):
        engine += f"OutputVariable: g{i}\n  defuzzifier: WeightedSum\n  default: 0\n"
        engine += "  term: met Constant 1\n"
    engine += "RuleBlock: goals\n  conjunction: Minimum\n  disjunction: Maximum\n"
    engine += "".join(f"  rule: if {goal} then g{i} is met\n" for i, goal in enumerate(goals))
    terms = """term position.tri = triangle(-1, -0.7, -0.2); term position.falling = ramp(0, -0.9);
        term position.flat = trapezoid(-0.8, -0.55, -0.45, 0.1);
        term position.bell = gaussian(-0.5, 0.1);"""

    for i, goal in enumerate(goals):
        envs = client.make_vec("MountainCar-v0", 200, goal=terms + goal)
        envs.reset(seed=0, options={"low": -1.15, "high": 0.4})
        states, rewards, *_ = envs.step(np.ones(200, int))
        envs.close()
        if i == 0:
            degrees = run_fuzzylite(tmp_path, engine, states[:, :1])
        np.testing.assert_allclose(rewards + 1, degrees[f"g{i}"], atol=5e-6, err_msg=goal)


@pytest.mark.parametrize("written", [True, False])
def test_an_exported_list_in_words_takes_the_servers_actions(
    client, shared_server, tmp_path, written
):
    session, states = trained(client, "MountainCar-v0", "fuzzy-qmap", 3000)
    rules = EVERY_SHAPE_AND_HEDGE
    if not written:
        distilled = session.policy().distil(12)
        assert len(distilled.rules) <= 12
        assert distilled.score.mean_return >= -110
        assert session.policy().evaluate_rules(distilled.text) == distilled
        rules = distilled.text
    request = quarry_rl.messages.ApplyRulesRequest(
        spec=session.describe().spec, rules=rules, observations=states.tobytes()
    )
    expected = np.frombuffer(shared_server.rpc.ApplyRules(request).actions, np.float32)
    assert len(set(expected)) > 1

    engine = run_fuzzylite(tmp_path, session.policy().export("fll", rules=rules), states)
    act = compile_c(tmp_path, session.policy().export("c", rules=rules))
    assert np.mean(engine["action"] == expected) >= 0.999
    assert np.mean([act(x)[0] for x in states] == expected) >= 0.999
    assert json.loads(session.policy().export("json", rules=rules))["text"] == rules


def test_a_users_names_stay_text(client, tmp_path):
    env = gymnasium.make("CartPole-v1")
    names = ["x", "*/ #error $p ??/", "action", "is\nRuleBlock: 2"]
    agent = client.learner("fuzzy-qmap", env.observation_space, env.action_space, names=names)
    agent.learn(env, 300)
    states = np.random.default_rng(0).normal(0, 0.05, (50, 4)).astype(np.float32)
    act = compile_c(tmp_path, agent.export("c"))
    assert [act(x)[0] for x in states] == list(agent.predict(states))
    engine = run_fuzzylite(tmp_path, agent.export("fll"), states)
    assert list(engine["action"]) == list(agent.predict(states))
    with pytest.raises(quarry_rl.InvalidArgumentError, match="use a letter"):
        agent.export("c", name="a;b")
