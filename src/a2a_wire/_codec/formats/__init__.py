"""How single values are spelt in ProtoJSON. The rules and the transcoder share these converters.

They raise a bare `ValueError` for what they cannot convert; the rules word the problem.
"""
