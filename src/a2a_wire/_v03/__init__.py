"""The JSON of A2A v0.3, translated to and from that of v1.0 in front of the one codec."""
