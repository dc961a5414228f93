"""Send an invoice to an agent as an extension, and read it back from the task's history.

First run `a2a-wire generate proto --out gen --package gen`, or else `a2a-wire export --out
third_party` and `buf generate`. Then run `python send_invoice.py URL`.
"""

import sys

from gen.invoice_pb2 import Invoice

from a2a_wire import Task, extension_of, set_extension, text_part, to_json, user_message
from a2a_wire.client import Client

URI = "https://example.com/extensions/billing/v1"

invoice = Invoice(id="2027-001", cents=2**53 + 1, attachments=[text_part("One translation")])
invoice.due_in.FromSeconds(30 * 24 * 3600)
message = user_message("Please pay this")
set_extension(message, URI, invoice)

with Client.connect(sys.argv[1], extensions=[URI]) as agent:
    task = agent.send_message(message)

assert isinstance(task, Task), "the agent answered directly, and kept no task"
stored = extension_of(task.history[0], URI, Invoice)
assert stored is not None
assert stored == invoice
print(to_json(stored))
