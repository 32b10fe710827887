"""The project's structure: layers, start-up imports, the public names and the two lists of dependencies."""

import ast
import re
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import acoviz

ROOT = Path(__file__).parents[2]
LAYERS = [
    {"__main__"},
    {"cli", "magics", "widgets"},
    {"views"},
    {"history", "comparison", "statistics", "checker", "costs", "encodings", "testing"},
    {"batch", "packaged"},
    {"clock"},
    {"queues"},
    {"paths"},
    {"passes", "hazards"},
    {"dataflow"},
    {"compilers"},
    {"syntax"},
    {"ir"},
    {"isa"},
    {"processes"},
    {"alignment", "display", "errors", "gc_pause", "wording"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted((ROOT / "acoviz").rglob("*.py"))
}


def imported_modules(path):
    """With those that are imported late, or only for types."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            modules = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for module in modules:
            if module.startswith("acoviz."):
                yield module if module in MODULES else module.rpartition(".")[0]


def imported_parts(path):
    return [module.split(".")[1] for module in imported_modules(path) if module != "acoviz"]


def test_imports_point_only_downwards():
    upwards = []
    for path in sorted({*(ROOT / "acoviz").rglob("*.py")} - {ROOT / "acoviz" / "__init__.py"}):
        part = path.relative_to(ROOT / "acoviz").parts[0].removesuffix(".py")
        upwards += [(path.name, part, other) for other in imported_parts(path) if DEPTH[other] < DEPTH[part]]
    assert not upwards


def test_no_modules_import_each_other():
    TopologicalSorter({name: set(imported_modules(path)) for name, path in MODULES.items()}).prepare()


def test_working_without_pictures_loads_no_drawing_library():
    work = "import acoviz, sys; repr(acoviz.check(acoviz.run(acoviz.example('saxpy')).result)); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", work], capture_output=True, text=True, check=True).stdout.split()
    assert not {"matplotlib", "graphviz", "pygraphviz", "ipywidgets"} & set(loaded)


@pytest.mark.parametrize("name", acoviz.__all__)
def test_public_names_load_and_are_documented(name):
    assert getattr(acoviz, name)
    assert name == "load_ipython_extension" or re.search(rf"\b{name}\b", (ROOT / "docs" / "api.md").read_text())


def test_no_package_has_the_name_of_a_public_function():
    functions = {name for name in acoviz.__all__ if callable(getattr(acoviz, name))}
    assert not functions & {module.split(".")[1] for module in MODULES if "." in module}


def test_conda_has_the_same_dependencies():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    listed = re.findall(r"^ +- (\S+>=\S+)", (ROOT / "environment.yml").read_text(), re.MULTILINE)
    as_on_pypi = {
        name.replace("python-graphviz", "graphviz").replace("-base", "").replace("-python", "") for name in listed
    }
    assert as_on_pypi == {*wanted, "python>=3.11"}
