"""The codec: a wrapper around `json_format`, its rules, and the generated shortcuts."""
