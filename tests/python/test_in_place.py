from hypothesis import given
from hypothesis import strategies as st
from quarry_rl import _in_place
from quarry_rl import messages as pb

LARGE = bytes(range(256)) * 300
arrays = st.sampled_from([b"", b"\x80", LARGE[:127], LARGE[:128], LARGE])
views = st.builds(pb.View, observations=arrays, masks=arrays)
responses = st.builds(
    pb.PlaySeatResponse,
    refusal=st.none() | st.builds(pb.Refusal, code=st.integers(0, 16), message=st.text(max_size=5)),
    step_number=st.integers(-(2**63), 2**63 - 1),
    outcomes=st.lists(st.builds(pb.Outcome, view=st.none() | views, rewards=arrays), max_size=2),
    views=st.lists(views, max_size=2).map(lambda some: [*some, pb.View(info=LARGE)]),
    evaluating=st.booleans(),
)


def assert_same(read, message):
    for field in message.DESCRIPTOR.fields:
        ours, expected = getattr(read, field.name), getattr(message, field.name)
        if not field.message_type:
            assert ours == expected
        elif field.is_repeated:
            for pair in zip(ours, expected, strict=True):
                assert_same(*pair)
        else:
            assert read.HasField(field.name) == message.HasField(field.name)
            if message.HasField(field.name):
                assert_same(ours, expected)


@given(responses)
def test_a_large_response_reads_as_protobuf_reads_it_with_no_copy(response):
    data = response.SerializeToString()
    read = _in_place.read(pb.PlaySeatResponse, data)
    assert_same(read, response)
    assert read.views[-1].info.obj is data


def test_other_kinds_of_field_and_unknown_ones_are_left_to_protobuf():
    plain = pb.PlaySeatResponse(views=[pb.View(info=LARGE)]).SerializeToString()
    scene = pb.PlaySeatResponse(scene=pb.Scene(left=1.5)).SerializeToString()
    for data in (plain + scene, plain + b"\xa0\x06\x01"):
        assert _in_place.read(pb.PlaySeatResponse, data) == pb.PlaySeatResponse.FromString(data)
