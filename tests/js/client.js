// The official JS client talks to an agent, and prints what it got. Usage: node client.js URL BINDING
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
const asked = await client.sendMessage(request({ text: "ask" }));
const canceled = await client.cancelTask({ id: asked.id });
const error = await client.getTask({ id: "nope" }).catch((thrown) => thrown.name);
console.log(JSON.stringify({ echoed: Task.toJSON(echoed), events, canceled: Task.toJSON(canceled), error }));
