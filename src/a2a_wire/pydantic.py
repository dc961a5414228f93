"""Messages as pydantic fields and as FastAPI bodies and responses. Needs the `pydantic` extra.

`ProtoJSON[Task]` holds a `Task`, also for type checkers; the codec reads and writes it.
"""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from google.protobuf.message import Message

from ._codec.protojson.codec import convert, from_dict, from_json, message_problems, to_dict
from ._codec.protojson.json_schema import Definition, Schema, describe
from ._codec.protojson.problems import DecodeError, Problem, Reason, refusal
from ._codec.schema.options import ReadOptions, Unpack, settings_of
from ._codec.schema.shapes import schema_name, shape_of_class
from ._extras import needs_extra

with needs_extra("pydantic"):
    from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
    from pydantic_core import PydanticCustomError, ValidationError, core_schema

__all__ = ["Options", "ProtoJSON", "with_options"]

_NOT_JSON = Reason("wrong_content_type", "the body must be sent as application/json")

if TYPE_CHECKING:
    _M = TypeVar("_M", bound=Message)
    ProtoJSON = Annotated[_M, ...]
else:

    class ProtoJSON:
        """`ProtoJSON[Task]` annotates a pydantic model's field, or a FastAPI body or response.

        The value is a `Task`, read from ProtoJSON and written as ProtoJSON. Each problem in the
        input becomes a validation error, with its `code` and `hint` in `ctx`.
        """

        def __class_getitem__(cls, message_class):
            return with_options(message_class)


class Options:
    """Makes a field like `ProtoJSON[Task]`, which is read with these options of `from_json`.

    Write `Annotated[Task, Options(strict=True)]`. For a whole FastAPI body, add `Body()` to that
    annotation, or use `with_options`.
    """

    def __init__(self, **options: Unpack[ReadOptions]) -> None:
        settings_of(options)
        self._options = options

    def __repr__(self) -> str:
        return f"Options({', '.join(f'{name}={value!r}' for name, value in self._options.items())})"

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        if not (isinstance(source, type) and issubclass(source, Message)):
            raise TypeError("Options annotates a bare message class: Annotated[Task, Options(...)]")
        return handler.generate_schema(Annotated[_ProtoJSON, _Codec(source, self._options)])


def with_options(cls: type[Message], **options: Unpack[ReadOptions]) -> Any:
    """An annotation like `ProtoJSON[cls]`, which is read with these options of `from_json`.

    Use it for a whole FastAPI body: `def create(task: with_options(Task, strict=True))`. Type
    checkers do not allow a call in an annotation, so prefer `Options` in a model.
    """
    shape_of_class(cls)
    settings_of(options)
    codec = _Codec(cls, options)
    if find_spec("fastapi") is None:
        return Annotated[_ProtoJSON, codec]
    return Annotated[_ProtoJSON, codec, _request_body(codec)]


@dataclass
class _ProtoJSON:
    """Stands in for the message class, which FastAPI would take for a query parameter."""


@dataclass(frozen=True, eq=False)
class _Codec:
    cls: type[Message]
    options: ReadOptions
    describes_only: bool = False

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        if self.describes_only:
            return core_schema.any_schema()
        serializer = core_schema.plain_serializer_function_ser_schema(to_dict)
        return core_schema.no_info_plain_validator_function(
            self._validate, serialization=serializer
        )

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Schema:
        return _refer(Definition(shape_of_class(self.cls)), handler, frozenset())

    def _validate(self, value: Any) -> Message:
        try:
            if type(value) is dict or not _is_message_like(value, self.cls):
                return from_dict(value, self.cls, **self.options)
            message: Message = value if isinstance(value, self.cls) else convert(value, self.cls)
            settings = settings_of(self.options)
            problems = message_problems(
                message, settings.strict, settings.validate, settings.keep_unknown
            )
        except DecodeError as error:
            problems = error.problems
        if problems:  # outside the handler, whose traceback holds the input
            raise _validation_error(self.cls, problems)
        return message


def _is_message_like(value: Any, cls: type[Message]) -> bool:
    """Whether a value is a `cls`, be that ours or the official SDK's."""
    return isinstance(value, Message) and schema_name(value.DESCRIPTOR) == shape_of_class(cls).name


def _validation_error(cls: type[Message], problems: list[Problem]) -> ValidationError:
    """The problems as pydantic reports them, but without the input, which a 422 would echo."""
    details: Any = [
        {
            "type": PydanticCustomError(
                "protojson",
                "{message}",
                {"code": problem.code, "hint": problem.hint, "message": problem.message},
            ),
            "loc": tuple(map(_printable, problem.location)),
            "input": None,
        }
        for problem in problems
    ]
    return ValidationError.from_exception_data(cls.__name__, details)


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
            # FastAPI leaves a body unparsed if its content type is not JSON. Any web page can post
            # such a body with its visitor's cookies.
            if isinstance(body, bytes):
                raise refusal(_NOT_JSON)
            return from_json(await request.body(), codec.cls, **codec.options)
        except DecodeError as error:
            failure = _validation_error(codec.cls, error.problems)
        details = failure.errors(include_url=False)
        raise RequestValidationError([{**e, "loc": ("body", *e["loc"])} for e in details])

    # The `body` parameter puts the message's schema into the OpenAPI document.
    described = _Codec(codec.cls, codec.options, describes_only=True)
    read.__annotations__["body"] = Annotated[Any, described, Body()]
    return Depends(read)
