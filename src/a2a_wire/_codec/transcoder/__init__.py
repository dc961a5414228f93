"""JSON text to and from protobuf's binary form, in one pass, compiled by mypyc.

Protobuf builds or flattens a whole message in one call to its own compiled code, so going through
its binary form is far cheaper than touching the message field by field.

The transcoder takes only input that has no errors. At anything else it gives up, by raising any
exception, and the rules say why. Its result must be the wrapper's, which it only accelerates. It
knows no A2A message: all that it checks is in `tables`.

    entry                                          what the codec calls
    reader, scalar_reader, data_reader, scanner    JSON to binary; each extends the next
    writer, data_writer                            binary to JSON; likewise
    trees                                          Python values, to and from those two
    binary_input                                   passes over binary input
    tables, wire, words, digits, buffers           what they share

The code is ordinary Python, and also runs uncompiled. `i64` and `u64` are machine integers once
compiled, and every index is still checked. A `Final` attribute is read without counting references,
which is why hot code says `self.text` again and again and does not copy it to a local name.
"""
