"""`protoc-gen-a2a-wire`: the generator as a plugin of protoc or buf."""

import sys
from collections.abc import Callable

from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse
from google.protobuf.descriptor_pb2 import EDITION_2024, EDITION_PROTO2

from .tools import GeneratorError, require_tools
from .users import users_modules


def main() -> None:
    if sys.stdin.isatty() or sys.argv[1:]:
        sys.exit("This is a plugin for protoc and buf. By hand, run `a2a-wire generate`.")
    answer_request(_generate)


def _generate(request: CodeGeneratorRequest) -> dict[str, str]:
    require_tools()
    package = ""
    for option in filter(None, request.parameter.split(",")):
        name, _, package = option.partition("=")
        if name != "package":
            raise GeneratorError(f"unknown option {option!r}; the only one is package=NAME")
    return users_modules(list(request.proto_file), request.file_to_generate, package)


def answer_request(generate: Callable[[CodeGeneratorRequest], dict[str, str]]) -> None:
    """Speak the plugin protocol: one request on standard input, one response on standard output."""
    request = CodeGeneratorRequest.FromString(sys.stdin.buffer.read())
    response = CodeGeneratorResponse(
        supported_features=CodeGeneratorResponse.FEATURE_PROTO3_OPTIONAL
        | CodeGeneratorResponse.FEATURE_SUPPORTS_EDITIONS,
        minimum_edition=EDITION_PROTO2,
        maximum_edition=EDITION_2024,
    )
    try:
        for path, text in generate(request).items():
            response.file.add(name=path, content=text)
    except (GeneratorError, ImportError) as error:
        response.error = str(error)
    sys.stdout.buffer.write(response.SerializeToString())
