"""The examples in the docstrings and in the manual run as printed."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "src").rglob("*.py"))
    if re.search(r">>> (?!.*SKIP)", path.read_text("utf-8"))
]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted > failed == 0


@pytest.mark.parametrize("page", ["python.md", "baselines.md", "idpc-lgc.md"])
def test_the_programs_of_the_manual(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    programs, names = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S), {}
    assert programs
    for program in programs:
        exec(program, names)
