"""Send a file to an agent, and save the files that come back.

Run: python examples/file_exchange.py URL FILE FOLDER
"""

import sys

from a2a_wire import Task, file_part, save_part, user_message
from a2a_wire.client import Client

url, path, folder = sys.argv[1:]
with Client.connect(url) as agent:
    answer = agent.send_message(user_message("echo", file_part(path)))

for holder in answer.artifacts if isinstance(answer, Task) else [answer]:
    for part in holder.parts:
        if part.HasField("raw"):
            print("Saved", save_part(part, folder))
