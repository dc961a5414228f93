"""The modules of a user's own files."""

import re
from collections.abc import Collection, Mapping
from keyword import iskeyword

from google.protobuf.descriptor_pb2 import FileDescriptorProto

from .._codec.schema import policy
from . import installed, modules, renaming, schema, tools
from .output import marked
from .renaming import Files
from .tools import GeneratorError

# The forms in which protoc imports another file's module.
_IMPORT = re.compile(
    r"^(?:from (?P<package>[\w.]+) )?import (?P<names>\w+_pb2 as \w+|\*)$", re.MULTILINE
)
# protoc's line that adds a file to the pool, and what `_registering` puts in its place.
_REGISTRATION = re.compile(r"^DESCRIPTOR = .*?\.AddSerializedFile\((b'.*')\)$", re.MULTILINE)
_OUR_REGISTRATION = """\
def _register(serialized, name, *imported):
  from google.protobuf.descriptor_pb2 import FileDescriptorProto
  file = FileDescriptorProto.FromString(serialized)
  file.name, file.dependency[:] = name, [module.DESCRIPTOR.name for module in imported]
  try:  # there is one pool, in which another package's file may have this name
    if _descriptor_pool.Default().FindFileByName(name).package != file.package:
      file.name = file.package + '/' + name
  except KeyError:
    pass
  return _descriptor_pool.Default().AddSerializedFile(file.SerializeToString())

_serialized = {serialized}
{guard}DESCRIPTOR = _register({arguments})
_shift = len(DESCRIPTOR.serialized_pb) - len(_serialized)"""
# With the bundled classes in place of a newer schema's, its fields would be dropped in silence.
_GUARD = """\
try:
  for _field in {fields}:
    _descriptor_pool.Default().FindFieldByName('{package}.' + _field)
except KeyError:
  raise ImportError(
    __name__ + ' was generated for a newer A2A schema; put the folder that holds its a2a_wire_pb '
    'on PYTHONPATH') from None
"""


def users_modules(
    files: Files, names: Collection[str], package: str = "", new_schema: Mapping[str, str] = {}
) -> dict[str, str]:
    """The modules for the named files, by path, once they are known to import.

    `package` is the Python package that the output folder is, if it is one. `new_schema` is the
    `a2a_wire_pb` that they will run with, if that is not the one in use.
    """
    if package and not all(s.isidentifier() and not iskeyword(s) for s in package.split(".")):
        raise GeneratorError(f"{package!r} is not the name of a Python package")
    copy = schema.files_of_schema(files)
    if copy and not new_schema and (lost := schema.names_in(copy) - schema.names_in_use()):
        raise GeneratorError(
            f"your {copy[0].name} has {schema.listed(lost)}, which the schema in use lacks. Pass "
            "that file to `a2a-wire generate`, and put its output folder on PYTHONPATH"
        )
    new_fields = sorted(schema.names_in(copy, "field") - schema.bundled_names()) if copy else []
    files, ours, prefixed = schema.moved_into_package(files, copy)
    folder = f"{package.replace('.', '/')}/" if package else ""
    places = _places([file.name for file in files if file.name not in ours], folder)
    # No package has the modules of protobuf's files for other languages, such as go_features.proto.
    wanted = [name for name in places if name in names or name.startswith("google/protobuf/")]

    for file in (file for file in files if file.name in places):
        modules.refuse_reserved_names(file)

    # A type checker runs no code, so typed stubs have to import each other by their full names.
    in_full = {name: folder + places[name] for name in wanted}
    stubs = modules.typed_stubs(renaming.with_files_moved(files, in_full), [*in_full.values()])
    texts = {path.removeprefix(folder): text for path, text in stubs.items()}

    files = renaming.with_files_moved(files, places)
    by_place = {file.name: file for file in files}
    classes = modules.classes(files, [*places.values()], prefixed)
    code = modules.grpc_stubs(files, [places[name] for name in wanted])
    for name, place in places.items():
        file = by_place[place]
        code[modules.path_of(place)] = _registering(name, file, classes[place], new_fields)
    local = set(map(renaming.module_of, places.values()))
    texts |= {path: _importable_from_anywhere(path, text, local) for path, text in code.items()}

    # The files that are only imported take part in the trial, in place of whatever provides them.
    tools.try_out(texts, new_schema)
    unwanted = {modules.path_of(places[name]) for name in places if name not in wanted}
    return {path: marked(path, texts[path]) for path in sorted(texts.keys() - unwanted)}


def _places(names: list[str], package_folder: str) -> dict[str, str]:
    """For each file whose module is not installed, its place below the output folder."""
    owners: dict[str, str] = {}
    for name in (name for name in names if not installed.is_from_google(name)):
        place = renaming.importable(name).removeprefix(package_folder)
        place = re.sub("^google/protobuf/", "google_protobuf/", place)  # that package is closed
        if owners.setdefault(place, name) != name:
            raise GeneratorError(f"{owners[place]} and {name} would be the same Python module")
    return {name: place for place, name in owners.items()}


def _registering(name: str, file: FileDescriptorProto, code: str, new_fields: list[str]) -> str:
    """Have a module register its file under the real name, or under another if that is taken.

    So it also has to ask the modules that it imports which names their files got.
    """
    imported = map(renaming.module_of, file.dependency)
    aliases = [module.replace("_", "__").replace(".", "_dot_") for module in imported]
    arguments = ", ".join(["_serialized", repr(name), *aliases])
    guard = ""
    if any(name.startswith(installed.OUR_PACKAGE) for name in file.dependency):
        code += "import a2a_wire  # so that `Any.Pack` gives A2A's types their public names\n"
        if new_fields:
            guard = _GUARD.format(fields=new_fields, package=policy.OWN_PREFIX + policy.PACKAGE)
    # Pure-Python protobuf finds each type by its offset, which names of another length shift.
    code = re.sub(r"\._serialized_(start|end)=\d+$", r"\g<0>+_shift", code, flags=re.MULTILINE)
    return _REGISTRATION.sub(
        lambda line: _OUR_REGISTRATION.format(serialized=line[1], guard=guard, arguments=arguments),
        code,
    )


def _importable_from_anywhere(path: str, code: str, local: Collection[str]) -> str:
    """protoc's modules work only if the output folder is on `sys.path`. Let it be a package too."""
    up_to_the_top = "." * (path.count("/") + 1)

    def either_way(statement: re.Match[str]) -> str:
        package, names = statement["package"] or "", statement["names"]
        module = package if names == "*" else f"{package}.{names.split()[0]}".lstrip(".")
        if module not in local:
            return statement[0]
        return (
            f"try:\n  from {up_to_the_top}{package} import {names}\n"
            f"except ImportError:  # the output folder is not a package\n  {statement[0]}"
        )

    return _IMPORT.sub(either_way, code)
