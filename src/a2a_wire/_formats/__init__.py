"""How single values are spelt in ProtoJSON. The wrapper and the transcoder share these converters.

They raise a bare `ValueError` for what they cannot convert; the wrapper words the problem.
"""
