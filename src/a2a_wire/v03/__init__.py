"""The JSON-RPC dialect of A2A v0.3, translated as JSON in front of the one codec."""

from ._codec import from_dict, from_json, read_stream, to_dict, to_json

__all__ = ["from_dict", "from_json", "read_stream", "to_dict", "to_json"]
