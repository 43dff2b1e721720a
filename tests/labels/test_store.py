import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peakspread.errors import InputError
from peakspread.labels.annotations import class_array
from peakspread.labels.given import GivenLabels
from peakspread.labels.keys import KeyedTable
from peakspread.labels.labels import Labels
from peakspread.labels.ledger import Ledger
from peakspread.labels.overlay import Overlay
from peakspread.labels.snapshot import make_snapshot
from peakspread.labels.store import Entry, LabelStore, is_store
from peakspread.sources.files import write_form
from peakspread.sources.table import MemoryTable

GIVEN = Labels.of(np.array([0, 1, 2]), np.array([0, 1, 1]), class_array(["a", "b"]))
names, rows = st.sampled_from("abcd"), st.integers(0, 5)
entries = st.one_of(
    st.builds(lambda name, row: Entry("", "label", name, row=row), names, rows),
    st.builds(
        lambda action, row: Entry("", action, row=row), st.sampled_from(["skip", "untick", "clear"]), rows
    ),
    st.builds(lambda name, former: Entry("", "rename", name, former), names, names),
    st.builds(lambda former: Entry("", "delete", former=former), names),
)


def as_dict(labels):
    return dict(zip(labels.rows.tolist(), labels.classes[labels.codes].tolist(), strict=True))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(entries, max_size=10))
def test_steps_come_to_what_editing_the_column_would(steps):
    column, untouched = as_dict(GIVEN), as_dict(GIVEN)
    for step in steps:
        if step.action in ("skip", "untick"):
            continue
        if (
            step.action == "label"
        ):  # a deleted class comes back with the labels that were given under its name
            column |= {row: name for row, name in untouched.items() if name == step.label and not column[row]}
        untouched.pop(step.row, None)
        changed = [step.row] if step.former is None else [row for row in column if column[row] == step.former]
        column |= dict.fromkeys(changed, step.label)
    labels = Overlay(steps, GIVEN).labels
    assert as_dict(labels) == {row: label for row, label in column.items() if label}
    assert (np.diff(labels.rows) > 0).all()


def test_a_corrected_audit_stays_one_and_a_skip_is_kept():
    steps = [Entry("1", "label", "a", row=4, asked="audit"), Entry("2", "skip", row=5)]
    labels = Overlay([*steps, Entry("3", "label", "b", row=4, asked="chosen")], GIVEN).labels
    assert (labels.audited.tolist(), labels.skipped.tolist()) == ([4], [5])


def test_a_skipped_audit_row_is_no_audit_when_labeled_otherwise():
    skips = [Entry("1", "skip", row=row, asked="audit") for row in (2, 4)]
    labels = Overlay([*skips, Entry("2", "label", "b", row=4, asked="bulk")], GIVEN).labels
    assert (labels.rows.tolist(), labels.audited.tolist(), labels.skipped.tolist()) == ([0, 1, 2, 4], [], [])


def test_given_labels_of_a_deleted_class_are_told_of_and_come_back_with_it(tmp_path):
    table = MemoryTable("table", pl.DataFrame({"word": list("xyz"), "label": list("abb")}))
    with closing(LabelStore(tmp_path / "store")) as store:
        store.add([Entry("1", "delete", former="b")])
        assert as_dict(GivenLabels(table, None, [str(store.path)]).labels) == {0: "a"}
        store.add([Entry("2", "add", "b")])
        assert as_dict(GivenLabels(table, None, [str(store.path)]).labels) == as_dict(GIVEN)
    [note] = table.notes
    assert note.startswith("2 of the given labels are unused")


def test_the_command_takes_the_classes_of_a_store_with_the_listed_ones(cli):
    pl.DataFrame({"x": [0.0, 0.5, 9.0, 9.5], "label": ["cat", None, "dog", None]}).write_csv("pets.csv")
    with closing(LabelStore("store")) as store:
        store.add([Entry("1", "add", "emu"), Entry("1", "rename", "hound", "dog")])
    result = cli.table("label", "pets.csv", "--labels", "store", "--classes", "cat", "dog")
    assert result[:, -3].to_list() == ["cat", "cat", "hound", "hound"]


def test_an_unlisted_class_with_no_row_is_refused():
    with pytest.raises(InputError, match="'c' is no listed class"):
        Overlay([Entry("1", "add", "c")], GIVEN).labels.within(["a", "b"])


@pytest.mark.parametrize(("new", "classes"), [("12", [7, 12]), ("012", ["7", "012"]), ("x", ["7", "x"])])
def test_numbered_classes_stay_numbers_if_they_can(new, classes):
    numbered = Labels.of(np.array([0]), np.array([0]), np.array([7]))
    assert Overlay([Entry("1", "label", new, row=1)], numbered).labels.classes.tolist() == classes


def test_the_file_is_private_plain_and_versioned(tmp_path):
    path, entry = (
        tmp_path / "store",
        Entry("1", "label", "'); DROP TABLE history", None, 0, "key", "bulk", "--"),
    )
    with closing(LabelStore(path)) as store:
        store.add([entry])
        store.add([entry._replace(step="2")])
        store.undo("2")
        assert store.entries() == [entry]
    assert is_store(path)
    assert not path.stat().st_mode & 0o077
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT row, label FROM history WHERE NOT undone").fetchall() == [
            (1, entry.label)
        ]
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match="newer"):
        LabelStore(path)


def test_two_servers_can_share_a_store(tmp_path):
    with closing(LabelStore(tmp_path / "store")) as first, closing(LabelStore(tmp_path / "store")) as second:
        seen = second.revision()
        first.add([Entry("1", "add", "a")])
        assert second.revision() != seen
        second.add([Entry("2", "add", "b")])
        assert [entry.label for entry in first.entries()] == ["a", "b"]


def test_a_correction_after_rows_moved_does_not_land_on_a_twin(tmp_path):
    def label(cells, step, name, row):
        table = MemoryTable("table", pl.DataFrame({"word": cells}))
        ledger = Ledger(store, KeyedTable(table, len(cells)))
        ledger.entries()
        ledger.add([Entry(step, "label", name, row=row)], table.gather(np.array([row])))
        return [(entry.row, entry.label) for entry in Ledger(store, KeyedTable(table, len(cells))).entries()]

    with closing(LabelStore(tmp_path / "store")) as store:
        assert label(["twin", "twin"], "1", "wrong", 0) == [(0, "wrong")]
        assert label(["new", "twin", "twin"], "2", "right", 1) == [(1, "wrong"), (1, "right")]


PAGE_NAMES = st.sampled_from(["cat", "dog", "N/A", "?", "-1", "=emu", " kit ", "007", "cart", "catt"])
page_steps = st.one_of(
    st.builds(
        lambda name, row, asked: Entry("", "label", name, row=row, asked=asked),
        PAGE_NAMES,
        st.integers(0, 7),
        st.sampled_from(["audit", "suggested", "bulk"]),
    ),
    st.builds(lambda action, row: Entry("", action, row=row), st.sampled_from(["skip", "clear"]), rows),
    st.builds(lambda name, former: Entry("", "rename", name, former), PAGE_NAMES, PAGE_NAMES),
    st.builds(lambda name: Entry("", "add", name), PAGE_NAMES),
    st.builds(lambda former: Entry("", "delete", former=former), PAGE_NAMES),
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(page_steps, max_size=8), st.sampled_from([None, {"cat": "purrs", "dog": None, "owl": None}]))
def test_the_download_gives_exactly_what_the_page_has(tmp_path_factory, steps, listed):
    cells = pl.DataFrame({"x": np.arange(9) / 4, "label": ["cat", "dog", "cat", "dog", *[None] * 5]})
    steps = [step._replace(step=str(at)) for at, step in enumerate([*steps, Entry("", "label", "?", row=8)])]
    table = MemoryTable("table", cells)
    given = GivenLabels(table, None, classes=listed)
    overlay = Overlay(steps, given.labels)
    path = tmp_path_factory.mktemp("download") / "labels.csv"
    write_form(path, path.name, make_snapshot(overlay, steps, given.keyed, table.pick))

    read = GivenLabels(table, None, [str(path)], classes=listed)
    assert as_dict(read.labels) == as_dict(overlay.labels)
    assert set(read.labels.classes) == set(overlay.labels.classes)
    assert read.classes == overlay.listed(listed)
    for name in ("audited", "skipped", "bulk", "recent"):
        assert getattr(read.labels, name).tolist() == getattr(overlay.labels, name).tolist()


def test_a_class_that_the_page_spells_in_another_case_is_asked_about(tmp_path):
    table = MemoryTable("table", pl.DataFrame({"x": [0.5, 1.5], "label": ["cat", None]}))
    path = str(tmp_path / "store")
    with closing(LabelStore(path)) as store:
        Ledger(store, KeyedTable(table, 2, "label")).add([Entry("1", "label", "Cat", row=1)], table.pick([1]))
    with pytest.raises(InputError, match="'Cat' and 'cat' differ only in letter case"):
        GivenLabels(table, None, [path])
    for listed, first in ((["Cat"], "Cat"), (["Cat", "cat"], "cat")):
        labels = GivenLabels(table, None, [path], classes=dict.fromkeys(listed)).labels
        assert as_dict(labels) == {0: first, 1: "Cat"}


def test_a_server_that_fails_to_start_leaves_the_store_of_another(cli, monkeypatch):
    def fail_after_another_has_saved(*arguments):
        with closing(LabelStore("in.csv.labels.sqlite")) as store:
            store.add([Entry("1", "add", "cat")])
        raise InputError("It cannot be opened.")

    monkeypatch.setattr("peakspread.cli.commands.serve.Workspace", fail_after_another_has_saved)
    pl.DataFrame({"x": [0.5, 1.5]}).write_csv("in.csv")
    assert cli.run("serve", "in.csv", "--no-browser", "--port", 0).status == 1
    with closing(LabelStore("in.csv.labels.sqlite")) as store:
        assert [entry.label for entry in store.entries()] == ["cat"]
