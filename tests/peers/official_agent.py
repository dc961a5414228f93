"""An agent on the official SDK, over all three bindings. The message's text picks what it does."""

import asyncio
import sys

import grpc
import httpx
import uvicorn
from a2a import types
from a2a.helpers import get_message_text, new_task_from_user_message, new_text_message
from a2a.server import routes, tasks
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler, GrpcHandler, LegacyRequestHandler
from a2a.types import Part, a2a_pb2_grpc
from a2a.utils.errors import ContentTypeNotSupportedError, InvalidParamsError
from counting import numbers_until
from starlette.applications import Starlette


class Executor(AgentExecutor):
    async def execute(self, context, queue):
        message = context.message
        text = get_message_text(message)
        if text == "hello":
            return await queue.enqueue_event(new_text_message("Hello\x1b[2J to you"))
        if text == "whoami":
            call = context.call_context
            said = [call.tenant or "-", *sorted(call.requested_extensions)]
            return await queue.enqueue_event(new_text_message(" ".join(said)))
        if text == "error":
            raise ContentTypeNotSupportedError("only text/plain, please")

        if not context.current_task:
            await queue.enqueue_event(new_task_from_user_message(message))
        task = tasks.TaskUpdater(queue, context.task_id, context.context_id)

        def saying(words):
            return task.new_agent_message([Part(text=words)])

        await task.start_work(saying("working"))
        if text == "ask":
            for colour in ("red", "blue"):
                await task.add_artifact([Part(text=f"A {colour} boat")], colour)
            return await task.requires_input(saying("Which boat?"))
        if "artifactId" in message.parts[0].metadata:
            return await task.complete(
                saying(f"You chose {message.parts[0].metadata['artifactId']}")
            )
        if text == "slow":
            await asyncio.sleep(600)
        elif text == "fail":
            return await task.failed(saying("out of paint"))
        elif text in ("boom", "crash"):
            await task.add_artifact([Part(text="partial")], "story")
            await asyncio.sleep(0.05)
            raise InvalidParamsError("bad thing mid-stream") if text == "boom" else RuntimeError
        elif text == "repeat":
            for at, token in enumerate("100100001100"):
                await asyncio.sleep(0.01)
                await task.add_artifact([Part(text=token)], "digits", append=at > 0)
        elif text.startswith("numbers "):
            async for number in numbers_until(text.removeprefix("numbers ")):
                await task.add_artifact([Part(text=f"{number};")], "numbers", append=number > 0)
        elif text == "stream":
            for at, piece in enumerate(["Hel", "lo, wor", "ld\n\u2028é😀"]):
                await task.add_artifact(
                    [Part(text=piece)], "story", append=at > 0, last_chunk=at == 2
                )
        else:
            await task.add_artifact(list(message.parts), "echo")
        return await task.complete(saying("done"))

    async def cancel(self, context, queue):
        await tasks.TaskUpdater(queue, context.task_id, context.context_id).cancel()


async def only_loopback(url):
    return httpx.URL(url).host == "127.0.0.1"


async def main(port):
    rpc_server = grpc.aio.server(options=[("grpc.max_receive_message_length", 2**26)])
    addresses = {
        "JSONRPC": f"http://127.0.0.1:{port}/rpc",
        "HTTP+JSON": f"http://127.0.0.1:{port}/rest",
        "GRPC": f"127.0.0.1:{rpc_server.add_insecure_port('127.0.0.1:0')}",
    }
    card = types.AgentCard(
        name="Official",
        description="A test agent",
        version="1",
        supported_interfaces=[
            types.AgentInterface(url=url, protocol_binding=binding, protocol_version=version)
            for version in ("1.0", "0.3")
            for binding, url in addresses.items()
        ],
        capabilities={"streaming": True, "push_notifications": True, "extended_agent_card": True},
        security_schemes={
            "bearer": types.SecurityScheme(http_auth_security_scheme={"scheme": "Bearer"})
        },
        security_requirements=[{"schemes": {"bearer": types.StringList(list=["read"])}}],
        default_input_modes=["*/*"],
        default_output_modes=["*/*"],
        skills=[{"id": "demo", "name": "Demo", "description": "Demo", "tags": ["demo"]}],
    )
    webhooks = tasks.InMemoryPushNotificationConfigStore()
    handler = (LegacyRequestHandler if "--legacy" in sys.argv else DefaultRequestHandler)(
        Executor(),
        tasks.InMemoryTaskStore(),
        card,
        push_config_store=webhooks,
        push_sender=tasks.BasePushNotificationSender(httpx.AsyncClient(), webhooks),
        push_url_validator=only_loopback,
        extended_agent_card=card,
    )
    a2a_pb2_grpc.add_A2AServiceServicer_to_server(GrpcHandler(handler), rpc_server)
    await rpc_server.start()
    rest = Starlette(routes=routes.create_rest_routes(handler))
    app = Starlette(
        routes=[
            *routes.create_agent_card_routes(card),
            *routes.create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=True),
        ]
    )
    app.mount("/rest", rest)
    await uvicorn.Server(uvicorn.Config(app, "127.0.0.1", port, log_level="warning")).serve()


asyncio.run(main(int(sys.argv[-1])))
