import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, iterate
from hypothesis import given
from hypothesis import strategies as st
from quarry_rl import InvalidArgumentError
from quarry_rl import messages as pb
from quarry_rl.spaces import Codec, annotate, seat_codecs, to_space

shapes = st.lists(st.integers(1, 3), max_size=3).map(tuple)
starts = st.integers(-5, 5)
leaves = st.one_of(
    st.builds(
        lambda shape, dtype: spaces.Box(0, 1 if dtype is bool else 100, shape, dtype),
        shapes,
        st.sampled_from([np.float16, np.float32, np.int8, np.uint8, np.int64, bool]),
    ),
    st.builds(lambda n, start: spaces.Discrete(n, start=start), st.integers(1, 300), starts),
    st.builds(spaces.Discrete, st.integers(1, 100), dtype=st.sampled_from([np.int8, np.uint32])),
    st.builds(
        lambda shape, n, start: spaces.MultiDiscrete(
            np.full(shape, n), start=np.full(shape, start), dtype=np.int32
        ),
        shapes.filter(bool),
        st.integers(1, 4),
        starts,
    ),
    st.builds(spaces.MultiBinary, st.integers(1, 3) | shapes.filter(lambda shape: len(shape) > 1)),
)
any_space = st.recursive(
    leaves,
    lambda parts: (
        st.builds(spaces.Tuple, st.lists(parts, min_size=1, max_size=3))
        | st.dictionaries(st.text("ab_0", max_size=3), parts, min_size=1, max_size=3).map(
            lambda named: spaces.Dict(list(named.items()))
        )
    ),
    max_leaves=5,
)


@given(any_space)
def test_values_survive_packing_singly_and_in_batches(space):
    codec, batched = Codec(space, "observation"), batch_space(space, 3)
    batched.seed(0)
    batch = batched.sample()
    packed = codec.pack(batch, 3)
    assert codec.rows_in(batch) == 3
    assert codec.unpack(packed, 3) in batched
    assert codec.pack(codec.unpack(packed, 3), 3) == packed
    assert b"".join(map(codec.pack, iterate(batched, batch))) == packed

    space.seed(0)
    value = space.sample()
    assert codec.rows_in(value) is None
    restored = codec.unpack(codec.pack(value))
    assert restored in space
    assert (spaces.flatten(space, restored) == spaces.flatten(space, value)).all()


@given(any_space)
def test_dimensions_have_distinct_names_and_hold_every_value(space):
    codec = Codec(space, "observation")
    dimensions = codec.dimensions()
    assert len({dimension.name for dimension in dimensions} - {""}) == codec.width
    space.seed(0)
    row = np.frombuffer(codec.pack(space.sample()), np.float32)
    assert all(d.low <= x <= d.high for d, x in zip(dimensions, row, strict=True))


@given(any_space, any_space)
def test_spaces_come_back_from_their_annotation(observation, action):
    session = pb.Session(config=pb.SessionConfig(annotations=annotate(observation, action)))
    codecs = seat_codecs(session, pb.SeatSpec())
    assert [repr(codec.space) for codec in codecs] == [repr(observation), repr(action)]


def test_a_bound_that_float32_rounds_outward_stays_inside():
    space = spaces.Box(-0.1, 0.1, (2,), np.float64)
    assert Codec(space, "action").unpack(np.float32([-0.1, 0.1]).tobytes()) in space


def test_the_largest_float_means_no_bound():
    largest = np.finfo(np.float32).max
    (dimension,) = Codec(spaces.Box(-largest, largest), "observation").dimensions()
    assert (dimension.low, dimension.high) == (-np.inf, np.inf)


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1"])
def test_plain_spaces_need_no_annotation(name):
    env = gymnasium.make(name)
    for space in (env.observation_space, env.action_space):
        assert to_space(Codec(space, "space").dimensions()) == space


@pytest.mark.parametrize("actions", [[0, 256], [0, -1], [0, 0.5]])
def test_an_action_that_a_byte_would_change_is_sent_as_it_is(actions):
    codec = Codec(spaces.Discrete(3), "action")
    assert codec.pack_actions([0, 2], 2) == b"\0\2"
    assert codec.pack_actions(actions, 2) == np.float32(actions).tobytes()
    assert codec.pack_actions(actions[1]) == np.float32(actions[1]).tobytes()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (
            {"arm": [1, 2, 3], "grip": 0},
            r"observation\['arm'\] has shape \(3,\); expected .*\(2,\)",
        ),
        ({"arm": [1, 2]}, r"observation\['grip'\] is missing"),
        ({"arm": [1, 2], "grip": "open"}, r"observation\['grip'\] is 'open', of type str"),
        ({"arm": [1, [2]], "grip": 0}, "ragged"),
        (None, "missing"),
    ],
)
def test_a_wrong_value_is_named(value, message):
    space = spaces.Dict(arm=spaces.Box(-9, 9, (2,)), grip=spaces.Discrete(2))
    with pytest.raises(InvalidArgumentError, match=message):
        Codec(space, "observation").pack(value)


def test_a_space_with_no_fixed_size_is_named():
    with pytest.raises(InvalidArgumentError, match=r"observation\['note'\] is Text"):
        Codec(spaces.Dict(note=spaces.Text(5)), "observation")
