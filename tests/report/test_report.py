import os
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from peakspread.plot import class_colors
from peakspread.report import Accuracy, Report, Row, Sample, count_confidence, write_report

MARKUP = "</td></svg><script>document.title = 'ran'</script><img src=x> \" & {{ 1 + 1 }}"
CLASSES = ["猫 $5 to $10", '<b>كلب</b> & "x"']


def make_report(classes=CLASSES, **changes):
    codes = np.arange(2_000) % len(classes)
    features = np.random.default_rng(0).normal(8 * codes, 1, (2, 2_000)).T
    report = Report(
        title=MARKUP,
        classes=classes,
        given_counts=np.full(len(classes), 3),
        inferred_counts=np.arange(len(classes)) + 50_000_000,
        isolated=7,
        confidence_counts=count_confidence(np.array([0.1, 0.6, 0.95, 1.0])),
        sample=Sample(features, codes, np.array([4, 5]), np.arange(4), feature_names=["$x", r"$\y{$ <i>"]),
        columns=["id", MARKUP, "blank"],
        least_certain=[Row(12_345, classes[0], 0.51, ["007", MARKUP, None])],
        accuracy=Accuracy(0.912, 0.85, 0.96),
        suspects=[Row(2, classes[0], 0.97, ["=1+1", "two\nlines", ""], given=classes[1])],
        next_rows=[Row(9, classes[1], 0.6, ["a", "b", "c"])],
    )
    return report._replace(**changes)


class Page(HTMLParser):
    """A page's tags, what it refers to, and the pieces of text in each section."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts, self.section = set(), [], {"top": []}, "top"
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]
        if tag == "section":
            self.section = dict(attributes)["id"]

    def handle_data(self, data):
        if data.strip():
            self.texts.setdefault(self.section, []).append(data)


def written(tmp_path, report):
    write_report(tmp_path / "report.html", report)
    return Page((tmp_path / "report.html").read_text("utf-8"))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """The page as Chromium holds it without a network, and a screenshot."""
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    folder = tmp_path_factory.mktemp("browser")
    write_report(folder / "report.html", make_report())
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={folder / 'profile'}",
        "--window-size=1200,1000",
        f"--screenshot={folder / 'page.png'}",
        "--dump-dom",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [chromium, *flags, (folder / "report.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    return Page(dom), imread(folder / "page.png")[..., :3]


def test_text_stays_text_in_a_browser(browser):
    page, _ = browser
    assert not page.tags & {"script", "img"}
    assert MARKUP in page.texts["top"]
    assert page.texts["least-certain"][-5:] == ["12345", CLASSES[0], "51%", "007", MARKUP]
    assert page.texts["suspects"][-6:] == ["2", CLASSES[1], CLASSES[0], "97%", "=1+1", "two\nlines"]
    assert page.texts["next"][-6:] == ["9", CLASSES[1], "60%", "a", "b", "c"]
    assert {*CLASSES, "$x", r"$\y{$ <i>"} <= set(page.texts["map"])


def test_a_browser_draws_the_maps_rows_offline(browser):
    page, pixels = browser
    assert all(link.startswith(("#", "data:")) for link in page.links)
    for color in class_colors(2):
        assert (np.abs(pixels - to_rgb(color)).max(axis=2) < 0.2).sum() > 2_000


def test_counts_and_accuracy_are_shown(tmp_path):
    texts = written(tmp_path, make_report()).texts
    figures = dict(zip(texts["top"][-10::2], texts["top"][-9::2], strict=True))
    assert (figures["Rows"], figures["Given labels"], figures["Isolated rows"]) == ("100,000,007", "6", "7")
    assert texts["classes"][-6:] == [CLASSES[1], "3", "50,000,001", CLASSES[0], "3", "50,000,000"]
    accuracy, confidence = (" ".join("".join(texts[part]).split()) for part in ("accuracy", "confidence"))
    assert all(words in accuracy for words in ("91.2%", "85.0% to 96.0%", "not a random sample"))
    assert "2 have 90% or more, and 1 less than 50%" in confidence


def test_an_unknown_accuracy_is_said_to_be_so(tmp_path):
    texts = written(tmp_path, make_report(accuracy=Accuracy(np.nan, np.nan, np.nan), suspects=[])).texts
    assert texts["accuracy"][0] == "Too few labels to estimate the accuracy"
    assert "None was found" in texts["suspects"][1]


def test_absent_parts_are_left_out(tmp_path):
    nothing = {"least_certain": [], "confidence_counts": count_confidence(np.empty(0))}
    texts = written(tmp_path, make_report(accuracy=None, suspects=None, next_rows=None, **nothing)).texts
    assert set(texts) == {"top", "map", "classes", "confidence"}
    assert "No label was inferred." in texts["confidence"]


def test_the_page_stays_small_with_many_classes_columns_and_long_cells(tmp_path):
    classes = [f"类别 {code}" for code in range(1_000)]
    rows = [Row(1, classes[0], 0.5, ["x" * 100_000] * 500)] * 1_000
    page = written(tmp_path, make_report(classes, columns=["c"] * 500, least_certain=rows))
    assert set(classes) <= set(page.texts["classes"])
    assert (tmp_path / "report.html").stat().st_size < 1_500_000


def test_a_failure_keeps_the_old_page(tmp_path, monkeypatch):
    def fill_the_disk(path, *args, **options):
        path.write_bytes(b"<!DOC")
        raise OSError("No space left on device")

    (tmp_path / "report.html").write_text("old")
    monkeypatch.setattr(type(tmp_path), "write_text", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        write_report(tmp_path / "report.html", make_report())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
