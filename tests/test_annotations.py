"""All that is public has a source, a docstring, and annotations that name only public things."""

import ast
import inspect
import itertools
import pkgutil
import textwrap
import typing
from importlib import import_module

import pytest

import a2a_wire
from a2a_wire.bindings import operations
from support.processes import ROOT

MODULES = [a2a_wire] + [
    import_module(found.name)
    for found in pkgutil.walk_packages(a2a_wire.__path__, "a2a_wire.")
    if "._" not in found.name
]
EXPORTED = {name for module in MODULES for name in module.__all__}
each_module = pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)


def is_ours(value):
    return getattr(value, "__module__", "").partition(".")[0] == "a2a_wire"


def classes_of(module):
    values = (getattr(module, name) for name in module.__all__)
    return [value for value in values if inspect.isclass(value) and is_ours(value)]


def exported_functions_of(module):
    values = (getattr(module, name) for name in module.__all__)
    return [value for value in values if inspect.isfunction(value)]


def functions_of(module):
    values = exported_functions_of(module)
    for cls in classes_of(module):
        for name, member in inspect.getmembers(cls):
            if not name.startswith("_") or name in ("__init__", "__call__"):
                values.append(getattr(member, "fget", getattr(member, "__func__", member)))
    return [value for value in values if inspect.isfunction(value) and is_ours(value)]


def own_aliases_and_classes():
    """The names that the package defines at the top of a file, less its type variables."""
    for path in (ROOT / "src/a2a_wire").rglob("*.py"):
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ClassDef):
                yield node.name
            elif isinstance(node, ast.Assign | ast.AnnAssign) and "TypeVar" not in ast.dump(node):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                yield from (target.id for target in targets if isinstance(target, ast.Name))


UNEXPORTED = set(own_aliases_and_classes()) - EXPORTED


def names_in_signature(function):
    try:
        node = definition_of(function)
    except OSError:  # a dataclass's own __init__
        return set()
    annotations = [arg.annotation for arg in ast.walk(node.args) if isinstance(arg, ast.arg)]
    parts = (part for each in (*annotations, node.returns) if each for part in ast.walk(each))
    return {part.id for part in parts if isinstance(part, ast.Name)}


@each_module
def test_type_hints_can_be_read(module):
    failures = []
    for value in classes_of(module) + functions_of(module):
        try:
            typing.get_type_hints(value)
        except (NameError, TypeError) as error:
            failures.append(f"{value.__qualname__}: {error}")
    assert failures == []


@each_module
def test_signatures_name_only_what_is_exported(module):
    found = {f.__qualname__: names_in_signature(f) & UNEXPORTED for f in functions_of(module)}
    assert {function: names for function, names in found.items() if names} == {}


def definition_of(value):
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(value))).body
    return node


@each_module
def test_classes_and_functions_have_a_source(module):
    for value in classes_of(module) + exported_functions_of(module):
        assert definition_of(value).name == value.__name__


@each_module
def test_classes_and_functions_have_a_docstring(module):
    """A named tuple and a dataclass make up a `__doc__`, so this reads the source."""
    values = classes_of(module) + exported_functions_of(module)
    assert module.__doc__
    assert [node.name for node in map(definition_of, values) if not ast.get_docstring(node)] == []


@each_module
def test_methods_and_properties_have_a_docstring(module):
    """The class's docstring or a base's method may hold it. Protocols describe other libraries."""
    lacking = [
        f"{cls.__name__}.{name}"
        for cls in classes_of(module)
        if typing.Protocol not in cls.__bases__
        for name, member in inspect.getmembers(cls)
        if not name.startswith("_") and (inspect.isroutine(member) or isinstance(member, property))
        if not any(getattr(base, name).__doc__ for base in cls.__mro__ if name in vars(base))
        if f" {name}: " not in cls.__doc__
    ]
    assert lacking == []


def test_aliases_and_constants_have_a_docstring():
    """Editors find it below the assignment. An `Operation` is named for its RPC."""
    names, lacking = EXPORTED - set(operations.__all__), []
    for path in (ROOT / "src/a2a_wire").rglob("*.py"):
        body = ast.parse(path.read_text("utf-8")).body
        for node, following in itertools.pairwise([*body, None]):
            is_documented = (
                isinstance(following, ast.Expr) and type(following.value) is ast.Constant
            )
            if isinstance(node, ast.Assign | ast.AnnAssign) and not is_documented:
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                lacking += {ast.unparse(target)} & names
    assert lacking == []
