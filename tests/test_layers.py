"""Imports go down the package's layers only."""

import ast
from importlib.util import resolve_name

from tiny import ROOT

PACKAGE = ROOT / "speechbrain_nocasa"
# From the top down. Parts of one layer do not import each other.
LAYERS = [
    {"apps"},
    {"brains", "inference"},
    {"evaluation"},
    {"fluency"},
    {"feedback"},
    {"models"},
    {"losses", "metrics", "speakers"},
    {"corpus", "lobes"},
    {"intake"},
    {"audio", "text"},
    {"results", "storage"},
    {"scale"},
    {"errors", "limits"},
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}


def imports(path):
    """Give the full names of all that a file imports, even inside functions."""
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def edges():
    """Return which of the package's parts imports which other."""
    return {
        (part_of(path), own[1])
        for path in PACKAGE.rglob("*.py")
        if part_of(path) != "__init__"
        for name in imports(path)
        if (own := name.split("."))[0] == PACKAGE.name
        and own[1] != part_of(path)
    }


def test_every_part_has_a_layer():
    assert {*map(part_of, PACKAGE.rglob("*.py"))} == {"__init__", *DEPTH}
    assert not [*PACKAGE.rglob("utils.py")]


def test_imports_go_down_only():
    assert ("brains", "lobes") in edges()
    assert [(a, b) for a, b in edges() if DEPTH[a] >= DEPTH[b]] == []


def test_a_lobe_knows_nothing_of_files_or_corpora():
    used = {below for above, below in edges() if above == "lobes"}
    assert used <= {"audio", "errors", "scale", "text"}


def test_recipes_do_not_import_each_other():
    scripts = [*ROOT.glob("recipes/*/*/*.py")]
    for script in scripts:
        own = {path.stem for path in script.parent.glob("*.py")}
        others = {"recipes", *(path.stem for path in scripts)} - own
        assert not others & {name.split(".")[0] for name in imports(script)}


def test_the_gop_lobe_needs_nothing_of_the_package_but_padding():
    inside = "speechbrain_nocasa.lobes.gop", "speechbrain_nocasa.lobes.padding"
    for path in PACKAGE / "lobes/padding.py", *PACKAGE.glob("lobes/gop/*.py"):
        own = [name for name in imports(path) if name.startswith(PACKAGE.name)]
        assert all(name.startswith(inside) for name in own), path
