"""Python classes and stubs from .proto files that may import A2A's schema.

Plain protoc cannot do this. It would make a second `Part` class, registered as `lf.a2a.v1.Part` in
a file called `a2a.proto`, and the official SDK has taken both names in protobuf's one pool. Our
classes are registered under names of their own, so a user's classes have to ask for those. The
user's files are never edited. The work is done on their descriptors instead:

1. `sources` has protoc compile the files as they are. `plugin` is handed the same descriptors.
2. `renaming` gives A2A's file and package the names that our classes have.
3. `modules` runs the usual Python generators on the result, and `services` that of gRPC.
4. `output` puts the files in place, or compares them with what is there.

`make generate` runs these steps on our own schema while `a2a_wire_pb` may be missing, so no module
here imports that package, or anything that needs it, at its top.
"""
