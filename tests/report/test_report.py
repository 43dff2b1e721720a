import io
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy import sparse
from scipy.spatial.distance import cdist

from peakspread import PeakSpreading

MARKUP = "</td></svg><script>document.title = 'ran'</script><img src=x> \" & {{ 1 + 1 }}"
LONG_NAME = "a class whose name goes on " * 12 + "to its end"


class Page(HTMLParser):
    """A report's tags, what it refers to, and the text of each section."""

    def __init__(self, path="report.html"):
        super().__init__()
        self.html = Path(path).read_text("utf-8")
        self.tags, self.links, self.texts, self.section = set(), [], {}, "top"
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]
        if tag == "section":
            self.section = dict(attributes)["id"]

    def handle_data(self, data):
        if data.strip():
            self.texts.setdefault(self.section, []).append(data)


def report_of(cli, cells, *options):
    cells.write_parquet("in.parquet")
    cli.summary("label", "in.parquet", "-o", "out.parquet", "--report", "report.html", *options)
    return Page()


def test_it_shows_the_summarys_figures(cli, blobs):
    cells = blobs(300, 60).with_columns(same=1)
    page = report_of(cli, cells.with_columns(cells["label"].scatter(4, "dog")))
    accuracy = cli.summary("label", "in.parquet")["accuracy"]
    figures = dict(zip(page.texts["top"][-10::2], page.texts["top"][-9::2], strict=True))
    assert (figures["Rows"], figures["Given labels"], figures["Inferred labels"]) == ("300", "60", "240")
    words = " ".join(page.texts["accuracy"])
    assert "About {estimate:.0%} right".format(**accuracy) in words
    assert "{low:.0%} to {high:.0%}".format(**accuracy) in words
    assert "When to stop" in words
    assert page.texts["classes"][8:11] == ["dog", "31", "120"]
    assert page.texts["suspects"][-4:] == ["dog", " may be ", "cat", "Row 5"]
    assert {"x", "y"} <= set(page.texts["columns"]) & set(page.texts["map"])
    assert "same" in page.texts["left-out"]
    assert page.html.count("h0") >= 300  # the map's dots


def test_names_and_texts_stay_whole_and_stay_text(cli, blobs):
    story = MARKUP + " and so on" * 200
    cells = blobs().with_columns(
        pl.col("label").replace({"cat": MARKUP, "dog": LONG_NAME}), story=pl.lit(story)
    )
    page = report_of(cli, cells.rename({"x": MARKUP}))
    assert not page.tags & {"script", "img"}
    assert not page.links
    assert {MARKUP, LONG_NAME} <= set(page.texts["classes"]) & set(page.texts["map"])
    assert {story, MARKUP} <= set(page.texts["least-certain"])


@pytest.mark.parametrize("request_", [["--ignore", "salary"], ["--features", "x", "y"]])
def test_columns_left_out_by_request_are_nowhere(cli, blobs, request_):
    page = report_of(
        cli, blobs().with_columns(salary=pl.format("private{}", pl.int_range(60) % 2)), *request_
    )
    assert "salary" not in page.html
    assert "private" not in page.html


def test_embeddings_are_not_spelled_out_and_pictures_are_thumbnails(cli, blobs, monkeypatch):
    def embed_alike(pictures, *arguments, **options):
        return np.full((len(pictures), 4), 0.5, np.float32), {}

    monkeypatch.setattr("peakspread.columns.kinds.image.embed_images", embed_alike)
    vectors = pl.Series(np.tile(blobs()["x", "y"].to_numpy() - 9.123456, 10))
    cells = blobs().select("label", vector=vectors)
    assert "20 numbers" in report_of(cli, cells).texts["least-certain"]
    Image.new("RGB", (900, 900)).save(png := io.BytesIO(), "PNG")
    model = PeakSpreading(images="photo").fit(
        cells.drop("label").with_columns(photo=pl.lit(png.getvalue())), cells["label"]
    )
    model.report("report.html")
    assert Page().links
    assert all(link.startswith("data:image/jpeg") for link in Page().links)


def test_the_papers_method_has_a_report_without_estimates(cli, blobs):
    page = report_of(cli, blobs(), "--method", "paper")
    assert set(page.texts) == {"top", "confidence", "map", "classes", "least-certain"}


def test_too_few_labels_and_no_inferred_rows_are_said(cli, blobs):
    assert "No estimate yet" in report_of(cli, blobs(n_labeled=2)).texts["accuracy"]
    assert "No label was inferred." in report_of(cli, blobs(n_labeled=60)).texts["confidence"]


@pytest.mark.parametrize(
    ("convert", "metric"),
    [(np.asarray, "euclidean"), (sparse.csr_array, "cosine"), (lambda X: cdist(X, X), "precomputed")],
)
def test_matrices_have_reports(blobs, tmp_path, convert, metric):
    X = convert(blobs()["x", "y"].to_numpy())
    PeakSpreading(metric=metric).fit(X, blobs()["label"].to_list()).report(tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert "column_1" in page.texts["least-certain"]
    assert ("map" in page.texts) == (metric != "precomputed")


def test_the_page_stays_small_with_many_rows_and_columns(cli, blobs):
    cells = blobs(20_000).with_columns(**{f"c{at}": at for at in range(100)})
    page = report_of(cli, cells)
    assert len(page.html) < 200_000


def test_a_failure_keeps_the_old_page(blobs, tmp_path, monkeypatch):
    def fill_the_disk(path, *args, **options):
        path.write_bytes(b"<!DOC")
        raise OSError("No space left on device")

    model = PeakSpreading().fit(blobs().drop("label"), blobs()["label"])
    (tmp_path / "report.html").write_text("old")
    monkeypatch.setattr(type(tmp_path), "write_text", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        model.report(tmp_path / "report.html")
    assert [path.read_text() for path in tmp_path.glob("*report*")] == ["old"]
