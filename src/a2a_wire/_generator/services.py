"""The gRPC stubs of a file's services.

They are protoc's, unless an `Any` is in reach. `Any.Pack` writes the name that our classes are
registered under, and other languages know them by another. `to_binary` and `from_binary` translate
it, so such stubs call them in place of protobuf's own methods.
"""

import re
from copy import deepcopy

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from . import tools

_ANY = "google/protobuf/any.proto"
# How a stub names a message class. The codec does not take a well-known type, such as `Empty`.
_CLASS = r"\b(?!google_dot_protobuf_dot_)\w+__pb2\.[\w.]+"
_IMPORTS = """import grpc
from functools import partial as _partial
from a2a_wire import from_binary as _from_binary, to_binary as _to_binary
"""
# Like `FromString`, it leaves required fields to the service and the size limit to gRPC.
_READER = r"_partial(_from_binary, cls=\1, validate=False, max_bytes=2**31)"


def grpc_stubs(
    files: list[FileDescriptorProto], names: list[str], *, use_codec: bool
) -> dict[str, str]:
    """The gRPC modules of the named files, by path."""
    files = [_with_comments_escaped(file) if file.name in names else file for file in files]
    reaching_any = {_ANY}
    for file in files:  # each stands after all that it imports
        if use_codec and not reaching_any.isdisjoint(file.dependency):
            reaching_any.add(file.name)
    stubs = tools.python_code("grpc_python", files, [n for n in names if n not in reaching_any])
    to_change = tools.python_code("grpc_python", files, [n for n in names if n in reaching_any])
    return stubs | {path: _through_the_codec(code) for path, code in to_change.items()}


def _with_comments_escaped(file: FileDescriptorProto) -> FileDescriptorProto:
    """gRPC's generator copies comments into docstrings as they are, where they may be errors."""

    def escaped(comment: str) -> str:
        return comment.replace("\\", "\\\\").replace('"""', '\\"' * 3)

    file = deepcopy(file)
    for place in file.source_code_info.location:
        if place.leading_comments:
            place.leading_comments = escaped(place.leading_comments)
        if place.trailing_comments:
            place.trailing_comments = escaped(place.trailing_comments)
        place.leading_detached_comments[:] = list(map(escaped, place.leading_detached_comments))
    return file


def _through_the_codec(code: str) -> str:
    code = re.sub(rf"{_CLASS}\.SerializeToString\b", "_to_binary", code)
    code = re.sub(rf"({_CLASS})\.FromString\b", _READER, code)
    return code.replace("import grpc\n", _IMPORTS, 1)
