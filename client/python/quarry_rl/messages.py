"""Every message and enum of the `quarry.v1` API, and its calls by name in METHODS.

The classes are built from descriptors in a pool of their own. Unlike generated code, that ties the
package to no one release of protobuf, and cannot clash with stubs that a user has generated.
"""

from importlib import resources as _resources

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

METHODS = {}


def _load() -> None:
    pool = descriptor_pool.DescriptorPool()
    compiled = _resources.files(__package__).joinpath("messages.binpb").read_bytes()
    for source in descriptor_pb2.FileDescriptorSet.FromString(compiled).file:
        file = pool.AddSerializedFile(source.SerializeToString())
        if not file.package.startswith("quarry."):
            continue
        for name, message in file.message_types_by_name.items():
            globals()[name] = message_factory.GetMessageClass(message)
        for name, enum in file.enum_types_by_name.items():
            globals()[name] = EnumTypeWrapper(enum)
            globals().update({value.name: value.number for value in enum.values})
        for service in file.services_by_name.values():
            METHODS.update(service.methods_by_name)


_load()
