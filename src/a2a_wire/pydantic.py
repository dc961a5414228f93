"""Messages as pydantic fields and as FastAPI bodies and responses. Needs the `pydantic` extra.

`ProtoJSON[Task]` holds a `Task`, also for type checkers; the codec reads and writes it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from google.protobuf.message import Message

from ._extras import needs_extra
from ._protojson.codec import ReadOptions, from_dict, from_json, message_problems, to_dict
from ._protojson.json_schema import Definition, Schema, describe
from ._protojson.problems import DecodeError
from ._protojson.wrapper import shape_of_class

with needs_extra("pydantic"):
    from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
    from pydantic_core import PydanticCustomError, ValidationError, core_schema

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["ProtoJSON", "with_options"]

if TYPE_CHECKING:
    _M = TypeVar("_M", bound=Message)
    ProtoJSON = Annotated[_M, ...]
else:

    class ProtoJSON:
        """`ProtoJSON[Task]` annotates a model field, a request body or a response."""

        def __class_getitem__(cls, message_class):
            return with_options(message_class)


def with_options(cls: type[Message], **options: "Unpack[ReadOptions]") -> Any:
    """`ProtoJSON[cls]`, read with options of the codec such as `strict=True`."""
    shape_of_class(cls)
    codec = _Codec(cls, tuple(options.items()))
    if find_spec("fastapi") is None:
        return Annotated[_ProtoJSON, codec]
    return Annotated[_ProtoJSON, codec, _request_body(codec)]


@dataclass
class _ProtoJSON:
    """Stands in for the message class, which FastAPI would take for a query parameter."""


@dataclass(frozen=True)
class _Codec:
    cls: type[Message]
    options: tuple[tuple[str, Any], ...] = ()
    describes_only: bool = False

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        if self.describes_only:
            return core_schema.any_schema()
        serializer = core_schema.plain_serializer_function_ser_schema(
            lambda message: to_dict(message)
        )
        return core_schema.no_info_plain_validator_function(
            self._validate, serialization=serializer
        )

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Schema:
        return _refer(Definition(shape_of_class(self.cls)), handler, frozenset())

    def _validate(self, value: Any) -> Message:
        options = dict(self.options)
        with self.reporting():
            if not isinstance(value, self.cls):
                return from_dict(value, self.cls, **options)
            problems = message_problems(
                value, options.get("strict", False), options.get("validate", True)
            )
            if problems:
                raise DecodeError(problems)
            return value

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Raise problems as pydantic does, but without the input, which a 422 would echo."""
        try:
            yield
        except DecodeError as error:
            details: Any = [
                {
                    "type": PydanticCustomError(
                        "protojson", "{message}", {"message": problem.message}
                    ),
                    "loc": tuple(map(_printable, problem.location)),
                    "input": None,
                }
                for problem in error.problems
            ]
            raise ValidationError.from_exception_data(self.cls.__name__, details) from None


def _printable(step: str | int) -> str | int:
    return step if isinstance(step, int) else step[:200].encode(errors="backslashreplace").decode()


def _refer(
    definition: Definition, handler: GetJsonSchemaHandler, parents: frozenset[str]
) -> Schema:
    """Register a definition with pydantic, which names it and makes it an OpenAPI component."""
    ref = f"a2a_wire.{definition.name}"
    reference = core_schema.definition_reference_schema(ref)
    if ref in parents:
        return handler(reference)

    def describe_once(schema: Any, inner: GetJsonSchemaHandler) -> Schema:
        return describe(definition, lambda child: _refer(child, handler, parents | {ref}))

    described = core_schema.any_schema(ref=ref, metadata={"pydantic_js_functions": [describe_once]})
    return handler(core_schema.definitions_schema(reference, [described]))


def _request_body(codec: _Codec) -> Any:
    """Read the body's own bytes: FastAPI's parse hides a duplicate key, and has no limit."""
    from fastapi import Body, Depends, Request
    from fastapi.exceptions import RequestValidationError

    async def read(request: Request, body: Any) -> Message:
        try:
            with codec.reporting():
                return from_json(await request.body(), codec.cls, **dict(codec.options))
        except ValidationError as error:
            details = error.errors(include_url=False, include_context=False)
        raise RequestValidationError([{**e, "loc": ("body", *e["loc"])} for e in details])

    # The unused `body` parameter puts the message's schema into the OpenAPI document.
    read.__annotations__["body"] = Annotated[Any, _Codec(codec.cls, describes_only=True), Body()]
    return Depends(read)
