"""The ProtoJSON codec: the wrapper around `json_format`, the rules, and the accelerator."""
