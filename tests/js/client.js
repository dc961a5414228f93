// The official JS client talks to an agent, and prints what it got.
// Usage: node client.js URL BINDING [--only-stream]
import { SendMessageRequest, StreamResponse, Task } from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";

const [url, binding] = process.argv.slice(2);
const transport = binding === "JSONRPC" ? new JsonRpcTransportFactory() : new RestTransportFactory();
const client = await new ClientFactory({ transports: [transport] }).createFromUrl(url);
const request = (...parts) =>
  SendMessageRequest.fromJSON({ message: { messageId: crypto.randomUUID(), role: "ROLE_USER", parts } });

const echoed = await client.sendMessage(request({ text: "é😀" }, { raw: "AP8=" }, { data: { n: 3 } }));
const events = [];
for await (const event of client.sendMessageStream(request({ text: "a sentence of more than one chunk" }))) {
  events.push(StreamResponse.toJSON(event));
}
if (process.argv[4] === "--only-stream") {
  console.log(JSON.stringify(events));
  process.exit();
}
const asked = await client.sendMessage(request({ text: "ask" }));
const answer = request({ text: "red" });
answer.message.taskId = asked.id;
const answered = await client.sendMessage(answer);
const waiting = await client.sendMessage(request({ text: "ask" }));
const canceled = await client.cancelTask({ id: waiting.id }).then(Task.toJSON, (thrown) => thrown.name);
const error = await client.getTask({ id: "nope" }).catch((thrown) => thrown.name);
const turns = [asked, answered].map(Task.toJSON);
console.log(JSON.stringify({ echoed: Task.toJSON(echoed), events, turns, canceled, error }));
