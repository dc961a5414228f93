"""Answers the requests of Google's conformance runner with our codec.

The runner starts this program, and exchanges messages with it over standard input and output. Each
message follows its length in four bytes. With `CONFORMANCE_READER=lenient`, validation is off
wherever the suite expects a reader to accept what it cannot represent.
"""

import os
import struct
import sys
from importlib import import_module

from google.protobuf.message_factory import GetMessageClass

from a2a_wire import DecodeError, EncodeError, from_binary, from_json, to_binary, to_json
from conformance import conformance_pb2 as protocol

IS_LENIENT = os.environ["CONFORMANCE_READER"] == "lenient"
SCHEMAS = (
    "proto2",
    "proto3",
    "proto2_editions",
    "proto3_editions",
    "edition2023",
    "edition_unstable",
)


def answer(request):
    if request.message_type == "conformance.FailureSet":
        return {"protobuf_payload": b""}
    source = request.WhichOneof("payload")
    target = request.requested_output_format
    if source not in ("protobuf_payload", "json_payload") or target == protocol.TEXT_FORMAT:
        return {"skipped": "the codec has no text format"}

    cls = GetMessageClass(protocol.DESCRIPTOR.pool.FindMessageTypeByName(request.message_type))
    try:
        if source == "protobuf_payload":
            message = from_binary(request.protobuf_payload, cls, validate=not IS_LENIENT)
        else:
            ignores_names = request.test_category == protocol.JSON_IGNORE_UNKNOWN_PARSING_TEST
            validate = not (IS_LENIENT and ignores_names)
            message = from_json(request.json_payload, cls, validate=validate)
    except DecodeError as error:
        return {"parse_error": str(error)}
    try:
        if target == protocol.JSON:
            return {"json_payload": to_json(message)}
        return {"protobuf_payload": to_binary(message)}
    except EncodeError as error:
        return {"serialize_error": str(error)}


def main():
    for name in SCHEMAS:
        import_module(f"test_messages_{name}_pb2")
    while length := sys.stdin.buffer.read(4):
        data = sys.stdin.buffer.read(*struct.unpack("<I", length))
        request = protocol.ConformanceRequest.FromString(data)
        response = protocol.ConformanceResponse(**answer(request)).SerializeToString()
        sys.stdout.buffer.write(struct.pack("<I", len(response)) + response)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
