"""The JSON-RPC dialect of A2A v0.3, translated as JSON in front of the one codec."""

from .._v03.codec import check, from_dict, from_json, to_dict, to_json
from ._streams import read_stream

__all__ = ["check", "from_dict", "from_json", "read_stream", "to_dict", "to_json"]
