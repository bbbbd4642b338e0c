"""The stubs in zfree/_native say what the extension has."""

import ast
from pathlib import Path

import pytest

from zfree import _native


def declared(body):
    names = {}
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names[node.name] = node
        elif isinstance(node, ast.AnnAssign):
            names[node.target.id] = node
        elif isinstance(node, ast.Assign):
            names[node.targets[0].id] = node
    return names


def public(names):
    return {name for name in names if not name.startswith("_")}


def bound_arguments(function):
    """From the signature that pybind11 writes as the docstring. Unnamed ones are arg0, arg1, …"""
    signature = function.__doc__.partition(" -> ")[0]
    while "[" in signature:
        start = signature.rindex("[")
        signature = signature[:start] + signature[signature.index("]", start) + 1 :]
    inside = signature[signature.index("(") + 1 : signature.rindex(")")]
    return [part.partition(":")[0].strip() for part in inside.split(",") if ":" in part]


def compare(body, real):
    stub = declared(body)
    assert public(stub) == public(vars(real)) - ({"name", "value"} - stub.keys())
    for name, node in stub.items():
        if isinstance(node, ast.ClassDef) and not name.startswith("_"):
            compare(node.body, getattr(real, name))
        elif isinstance(node, ast.FunctionDef) and callable(function := getattr(real, name)):
            bound, by_position = bound_arguments(function), len(node.args.posonlyargs)
            by_name = [each.arg for each in [*node.args.args, *node.args.kwonlyargs]]
            assert (len(bound), bound[by_position:]) == (by_position + len(by_name), by_name), name


@pytest.mark.parametrize("module", ["_cpu", "text", "embedding", "score", "graph"])
def test_stub_has_the_names_and_arguments_of_its_module(module):
    source = Path(_native.__file__).with_name(f"{module}.pyi").read_text(encoding="utf-8")
    compare(ast.parse(source).body, getattr(_native, module))
