import re

from quarry_rl import messages as pb


def test_every_message_and_call_in_the_protos_reaches_the_package(repository):
    protos = "".join(path.read_text() for path in repository.glob("proto/quarry/**/*.proto"))
    assert set(re.findall(r"(?m)^(?:message|enum) (\w+)", protos)) <= set(dir(pb))
    # Sorted lists, since two services must not share the name of a call.
    assert sorted(re.findall(r"(?m)^ +rpc (\w+)", protos)) == sorted(pb.METHODS)
