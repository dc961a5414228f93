"""Python classes and stubs from A2A's schema, and from .proto files that may import it.

Plain protoc cannot do this. It would make a second `Part` class, registered as `lf.a2a.v1.Part` in
a file called `a2a.proto`, and the official SDK has taken both names in protobuf's one pool. Our
classes are registered under names of their own, so a user's classes have to ask for those. The
user's files are never edited. The work is done on their descriptors instead:

1. `sources` has protoc compile the files as they are. `plugin` is handed the same descriptors.
2. `schema` makes the package `a2a_wire_pb` of an a2a.proto, and `users` makes all other modules.
   Both change names with `renaming`, and then have `modules` run the usual generators.
   `comments` adds docstrings, and `additions` says what is new in a schema.
3. `tools.try_out` imports the result, and `output` puts it in place or compares it.

`make generate` runs `schema` while `a2a_wire_pb` may be missing, so no module here imports that
package, or anything that needs it, at its top.
"""
