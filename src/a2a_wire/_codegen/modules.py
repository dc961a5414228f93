"""The text of classes, gRPC stubs and typed stubs: what the usual generators write, corrected."""

import re
from collections.abc import Collection
from copy import deepcopy
from keyword import kwlist

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from . import comments, renaming, tools
from .renaming import Files

# Type checkers object to the generators' ways, and to a field that hides a method, such as `Clear`.
# No user could fix those. An import that they cannot find is still reported, in the typed stubs.
_QUIET_CODE = """\
# pyright: basic, reportAttributeAccessIssue=false, reportMissingImports=false
# pyright: reportArgumentType=false, reportWildcardImportFromLibrary=false
"""
_QUIET_STUBS = """\
# mypy: disable-error-code="assignment, import-untyped, misc, no-redef, override, unused-ignore"
# pyright: basic, reportAssignmentType=false, reportInvalidTypeForm=false, reportRedeclaration=false
# pyright: reportIncompatibleMethodOverride=false, reportIncompatibleVariableOverride=false
# pyright: reportAttributeAccessIssue=false, reportGeneralTypeIssues=false
"""

# In Python, a field hides the method of the same name. json_format, gRPC or the codec calls these.
_NEEDED_METHODS = {
    "ClearField", "CopyFrom", "DiscardUnknownFields", "FromString", "ListFields", "MergeFromString",
    "SerializePartialToString", "SerializeToString", "SetInParent",
}  # fmt: skip

_WAS_A_KEYWORD = "_WAS_A_KEYWORD_"


def classes(files: Files, names: list[str], prefixed: Collection[str]) -> dict[str, str]:
    """The `_pb2` modules of the named files, by the file's name.

    The types of the `prefixed` files are registered under our prefix. Nothing else gets it, since
    a service's real package is part of each gRPC path.
    """
    written = tools.python_code("python", renaming.with_packages_prefixed(files, prefixed), names)
    texts = {}
    for file in (file for file in files if file.name in names):
        code = written[path_of(file.name)]
        # The name that is passed here becomes each class's `__module__`, where pickle looks for it.
        code = re.sub(r"(AndMessages\(DESCRIPTOR, )'[^']*'", r"\1__name__", code)
        code += renaming.keyword_aliases(file) + comments.help_statements(file)
        texts[file.name] = _QUIET_CODE + code
    return texts


def refuse_reserved_names(file: FileDescriptorProto) -> None:
    """Such a class would import, and fail only when it is used."""
    fields = dict(renaming.definitions(file, "field"))
    aliases = {f"{path}_" for path in renaming.keyword_named(file)}
    for path, item in renaming.definitions(file):
        hides_method = item.name in _NEEDED_METHODS and path in fields
        if hides_method or item.name == "DESCRIPTOR" or path in aliases:
            advice = "; `json_name` can keep its name in JSON" if path in fields else ""
            raise tools.GeneratorError(
                f"{file.name}: rename {path}, since the Python classes need that name{advice}"
            )


def path_of(name: str) -> str:
    return name.removesuffix(".proto") + "_pb2.py"


def grpc_stubs(files: Files, names: list[str]) -> dict[str, str]:
    """The gRPC modules of those named files that have services, by path."""
    names = _with_services(files, names)
    files = renaming.with_keywords_escaped(files, _WAS_A_KEYWORD)
    files = [_with_comments_escaped(file) if file.name in names else file for file in files]
    stubs = tools.python_code("grpc_python", files, names)
    for path, code in stubs.items():
        _refuse_hidden_names(path, code)
    return {path: _QUIET_CODE + _with_real_paths(code) for path, code in stubs.items()}


def _refuse_hidden_names(path: str, code: str) -> None:
    """With services `Shop` and `ShopStub`, or one named `grpc`, only a call would fail."""
    names = re.findall(r"^(?:class|import) (grpc\b|\w+(?=[(:]))", code, re.M)
    if twice := [name for name in names if names.count(name) > 1]:
        raise tools.GeneratorError(f"{path} would define {twice[0]} twice; rename that service")


def _with_services(files: Files, names: list[str]) -> list[str]:
    return [file.name for file in files if file.name in names and file.service]


def _with_comments_escaped(file: FileDescriptorProto) -> FileDescriptorProto:
    """gRPC's generator copies comments into docstrings as they are, where they may be errors."""

    def escaped(comment: str) -> str:
        return comment.replace("\\", "\\\\").replace('"""', '\\"' * 3)

    file = deepcopy(file)
    for place in file.source_code_info.location:
        if place.leading_comments:
            place.leading_comments = escaped(place.leading_comments)
        if place.trailing_comments:
            place.trailing_comments = escaped(place.trailing_comments)
        place.leading_detached_comments[:] = list(map(escaped, place.leading_detached_comments))
    return file


def _with_real_paths(code: str) -> str:
    """`rpc import` is `import_` in Python. Quoted names go on the wire, and stay as they were."""
    code = re.sub(r"'[\w./]+'", lambda quoted: quoted[0].replace(_WAS_A_KEYWORD, ""), code)
    return code.replace(_WAS_A_KEYWORD, "_")


def typed_stubs(files: Files, names: list[str]) -> dict[str, str]:
    """The `.pyi` files of the named files, by path."""
    files = renaming.with_keywords_escaped(files, "_")
    stubs = tools.typed_stubs("main", files, names)
    stubs |= tools.typed_stubs("grpc", files, _with_services(files, names))
    return {path: _QUIET_STUBS + _without_hidden_imports(text) for path, text in stubs.items()}


def _without_hidden_imports(stub: str) -> str:
    """Keep what a stub defines from hiding what it imports."""
    defined = "|".join([*kwlist, *re.findall(r"^(?:class )?(\w+)[(:]", stub, re.M)])
    # `import public` passes on every name, also a keyword and one that the file defines again.
    stub = re.sub(rf"^from \S+_pb2 import ({defined}) as \1\n", "", stub, flags=re.M)
    # `enum message` comes with a class `_message`, which is also the alias of a module.
    for alias in re.findall(rf"^(?:from \S+ )?import \w+ as ({defined})$", stub, re.M):
        stub = re.sub(
            rf"(?<= as ){alias}$|\b{alias}(?=\.(?!ValueType))", f"_{alias}", stub, flags=re.M
        )
    # `sys` only chooses between `typing` and `typing_extensions`, and the second always serves.
    return re.sub(r"^import sys\n|^if sys\.version_info.*\n.*\nelse:\n +", "", stub, flags=re.M)
