"""Build a message, write it, read it back, and see what a bad one is told."""

from a2a_wire import (
    DecodeError,
    Message,
    data_of,
    data_part,
    from_binary,
    from_json,
    to_binary,
    to_json,
    user_message,
)

message = user_message("Where is my parcel?", data_part({"parcel": 77}))
text = to_json(message, indent=2)
print(text)

print("Same after JSON:", from_json(text, Message) == message)
print("Same after binary:", from_binary(to_binary(message), Message) == message)
print("Its data:", data_of(message.parts[1]))

try:
    from_json('{"role": "user", "parts": ["hello", {"raw": "!!"}]}', Message)
except DecodeError as error:
    print("A bad message has", error)
