"""The codec: its functions, the wrapper around `json_format`, and the rules."""
