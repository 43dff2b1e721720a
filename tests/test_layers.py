"""Imports point down the layers, and the learner neither prints nor touches files."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "src"
MODULES = {".".join(path.relative_to(SOURCE).with_suffix("").parts): path for path in SOURCE.rglob("*.py")}
LEARNER = ["numerics", "stages", "features", "structure", "assessment", "model", "goals"]
# From the bottom up. A module may import from its own floor and from those below.
FLOORS = [
    "errors atomic progress",
    *LEARNER,
    "machine sources embedding",
    "columns labels",
    "predictor model_file job",
    "__init__ estimators paper baselines plot report",
    "web cli __main__",
]
LAYERS = {name: floor for floor, names in enumerate(FLOORS) for name in names.split()}


def imported_names(module, source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def upward_imports(module, source):
    own_layer = LAYERS[module.split(".")[1]]
    ours = [name for name in imported_names(module, source) if name.split(".")[0] == "peakspread"]
    # Any other name at the top of the package is an estimator's.
    return [name for name in ours if LAYERS.get(f"{name}.".split(".")[1], LAYERS["estimators"]) > own_layer]


def test_imports_point_down():
    assert "peakspread.plot" in MODULES
    found = {module: upward_imports(module, path.read_text("utf-8")) for module, path in MODULES.items()}
    assert {module: names for module, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("peakspread.structure.graph", "from peakspread.estimators.labels import Labels"),
        ("peakspread.structure.graph", "from peakspread import PeakSpreading"),
        ("peakspread.structure.graph", "import peakspread"),
        ("peakspread.structure.neighbors.__init__", "from ...baselines import LGC"),
        ("peakspread.estimators.labels", "def late():\n    import peakspread.cli.main"),
        ("peakspread.columns.choice", "from peakspread import plot"),
        ("peakspread.numerics.trees", "from peakspread.features import Features"),
        ("peakspread.features.block", "from peakspread.structure.graph import Graph"),
        ("peakspread.structure.graph", "from peakspread.assessment import Interval"),
        ("peakspread.assessment.accuracy", "from peakspread.model.learner import Fit"),
        ("peakspread.model.learner", "from peakspread.goals import choose_goal"),
    ],
)
def test_an_upward_import_is_noticed(module, source):
    assert upward_imports(module, source)


def test_the_assessment_works_on_arrays_alone():
    names = [
        name
        for module, path in MODULES.items()
        if module.startswith("peakspread.assessment.")
        for name in imported_names(module, path.read_text("utf-8"))
    ]
    assert names
    assert [name for name in names if name.startswith(("peakspread.features", "peakspread.structure"))] == []


def find_cycle(sources):
    """Some modules that import each other in a circle, or None. `sources` maps each module to its text."""

    def holder(name):
        """The module that a name is imported from, if it is one of ours."""
        for candidate in (name, name.rpartition(".")[0]):
            for module in (candidate, f"{candidate}.__init__"):
                if module in sources:
                    return module
        return None

    imports = {
        module: set(map(holder, imported_names(module, source))) - {None}
        for module, source in sources.items()
    }
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_no_modules_import_each_other():
    assert find_cycle({module: path.read_text("utf-8") for module, path in MODULES.items()}) is None


@pytest.mark.parametrize(
    "sources",
    [
        {"p.a": "from p.b import B", "p.b": "def late():\n    from p.a import A"},
        {"p.a": "from p import b", "p.b": "import p.c", "p.c": "from .a import A"},
        {"p.__init__": "from p.a import A", "p.a": "from p import CONSTANT"},
    ],
)
def test_a_cycle_is_noticed(sources):
    assert set(find_cycle(sources)) == set(sources)


def test_the_learner_neither_prints_nor_opens_files():
    for module, path in MODULES.items():
        if module.split(".")[1] in LEARNER:
            nodes = ast.walk(ast.parse(path.read_text("utf-8")))
            assert not {node.id for node in nodes if isinstance(node, ast.Name)} & {"print", "open"}, module
