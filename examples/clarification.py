"""Answer an agent's question by pointing at one of its artifacts.

Run: python examples/clarification.py URL
"""

import sys

from a2a_wire import Task, is_interrupted, reply, text_of, user_message
from a2a_wire.client import Client

with Client.connect(sys.argv[1]) as agent:
    task = agent.send_message(user_message("ask"))
    assert isinstance(task, Task) and is_interrupted(task)
    print("Agent:", text_of(task.status))

    answer = agent.send_message(reply(task, "That one.", about=task.artifacts[0]))
    print("Agent:", text_of(answer.status if isinstance(answer, Task) else answer))
