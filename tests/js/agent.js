// An agent on the official JS SDK, over both JSON bindings. Usage: node agent.js PORT
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";

const port = Number(process.argv[2]);
const card = AgentCard.fromJSON({
  name: "JS",
  description: "A test agent",
  version: "1",
  supportedInterfaces: Object.entries({ rpc: "JSONRPC", rest: "HTTP+JSON" }).map(([path, protocolBinding]) => ({
    url: `http://127.0.0.1:${port}/${path}`,
    protocolBinding,
    protocolVersion: "1.0",
  })),
  capabilities: { streaming: true, pushNotifications: true },
  securitySchemes: {
    o: { oauth2SecurityScheme: { flows: { clientCredentials: { tokenUrl: "t", scopes: { read: "Reads" } } } } },
  },
  securityRequirements: [{ schemes: { o: { list: ["read"] } } }],
  defaultInputModes: ["*/*"],
  defaultOutputModes: ["*/*"],
  skills: [{ id: "echo", name: "Echo", description: "Echoes", tags: ["demo"] }],
});

const status = (ids, state) => AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status: { state } }));

const executor = {
  async execute({ taskId, contextId, task, userMessage }, bus) {
    const ids = { taskId, contextId };
    bus.publish(AgentEvent.task(task ?? Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_SUBMITTED" } })));
    if (userMessage.parts[0].content.value === "ask") {
      bus.publish(status(ids, "TASK_STATE_INPUT_REQUIRED"));
    } else {
      const event = TaskArtifactUpdateEvent.fromJSON({ ...ids, artifact: { artifactId: "echo" } });
      event.artifact.parts = userMessage.parts;
      bus.publish(AgentEvent.artifactUpdate(event));
      bus.publish(status(ids, "TASK_STATE_COMPLETED"));
    }
    bus.finished();
  },
  async cancelTask(taskId, bus) {
    bus.publish(status({ taskId }, "TASK_STATE_CANCELED"));
    bus.finished();
  },
};

const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
const options = { requestHandler, userBuilder: UserBuilder.noAuthentication };
express()
  .use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler }))
  .use("/rpc", jsonRpcHandler(options))
  .use("/rest", restHandler(options))
  .listen(port, "127.0.0.1");
