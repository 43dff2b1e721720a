"""The page in Chromium, used as a person would."""

import io
import sys

import polars as pl
import pytest
from PIL import Image

import peakspread

expect = pytest.importorskip("playwright.sync_api").expect

ANIMALS = ("cat", "dog", "owl")
MARKUP = '<img src=x onerror="alert(1)"> & {{ 1 }} is all just text'


def shown_row(tab):
    tab.wait_for_selector("#top[data-behind=false]")
    return int(tab.wait_for_selector(".stage:has(.shown)").get_attribute("data-row"))


def type_class(tab, name):
    tab.keyboard.type(name)
    tab.keyboard.press("Enter")


def go_to(tab, screen):
    tab.get_by_role("navigation").get_by_text(screen).press("Enter")


def expect_saved(tab, n_labels):
    expect(tab.locator("#tally")).to_contain_text(f"{n_labels} label")
    expect(tab.locator("#saved")).to_have_text("Saved")


def test_labeling_from_nothing_by_keyboard(serve, animals, open_tab):
    server = serve(animals().drop("label"))
    tab, given = open_tab(server.address), {}
    for _ in range(4):
        row = shown_row(tab)
        given[row] = ANIMALS[row % 3]
        type_class(tab, given[row])
    assert set(given.values()) == set(ANIMALS)

    skipped = shown_row(tab)
    tab.keyboard.press("ArrowRight")
    row = shown_row(tab)
    expect(tab.locator(".choices .best")).to_contain_text(ANIMALS[row % 3])
    tab.keyboard.press("Enter")
    expect_saved(tab, 5)
    assert server.labels() == {**given, row: ANIMALS[row % 3]}

    tab.keyboard.press("ArrowLeft")
    expect(tab.locator(".stage")).to_have_attribute("data-row", str(row))
    assert server.labels() == given
    tab.keyboard.press("2")
    given[row] = server.state()["classes"][1]["name"]
    expect_saved(tab, 5)

    first = next(iter(given))
    tab.locator(".history button").last.press("Enter")
    expect(tab.locator(".reason")).to_contain_text(f"Labeled {given[first]}")
    type_class(tab, "yak")
    expect(tab.locator(".history li").first).to_contain_text("yak")
    assert server.labels() == {**given, first: "yak"}
    assert skipped not in [card["row"] for card in server.state()["queue"]]


def test_typing_finds_one_class_among_hundreds(serve, animals, open_tab):
    server = serve(animals(), "--classes", *(f"kind {number}" for number in range(300)), "snowy_owl")
    tab = open_tab(server.address)
    row = shown_row(tab)
    tab.keyboard.type("OW sn")
    expect(tab.get_by_role("option")).to_have_text(["snowy_owl", "New class: OW sn"])
    tab.keyboard.press("Enter")
    other = shown_row(tab)
    type_class(tab, "not listed")
    expect_saved(tab, 2)
    assert server.labels() == {row: "snowy_owl", other: "not listed"}


def test_a_random_row_is_asked_without_a_guess_and_progress_follows(serve, animals, open_tab):
    tab, reasons = open_tab(serve(animals(30)).address), []
    for _ in range(11):
        row = shown_row(tab)
        reasons.append(tab.locator(".stage").get_attribute("data-asked"))
        assert ("%" in tab.locator(".choices").inner_text()) == (reasons[-1] != "audit")
        tab.keyboard.press(str(row % 3 + 1))
    assert reasons.count("audit") == 1
    go_to(tab, "Progress")
    expect(tab.locator(".headline")).to_contain_text("% right")
    expect(tab.locator(".curve polyline")).to_be_attached()
    expect(tab.get_by_text("When to stop")).to_be_visible()
    tab.locator("table.classes").get_by_role("link", name="dog").click()
    expect(tab.locator(".heading h2")).to_have_text("50 rows")


def test_in_bulk_and_searching(serve, animals, open_tab):
    notes = pl.Series([f"Needle (no. {row})" if row in (40, 41) else f"hay {row}" for row in range(150)])
    server = serve(animals(6).with_columns(note=notes), "--ignore", "note")
    tab = open_tab(f"{server.address}#bulk")
    expect(tab.locator("label.card")).to_have_count(12)
    wrong, *rows = [int(box.get_attribute("value")) for box in tab.locator("label.card input").all()]
    for key in ("ArrowRight", "Space", "Enter"):
        tab.keyboard.press(key)
    expect_saved(tab, 17)
    assert server.labels() == {row: ANIMALS[row % 3] for row in [*range(6), *rows]}
    assert server.state()["queue"][0]["row"] == wrong

    tab.get_by_label("Search the cells").fill("needle (")
    expect(tab.locator(".heading h2")).to_have_text("2 rows")
    tab.get_by_label("Class", exact=True).select_option("owl")
    expect(tab.locator("label.card")).to_contain_text(["Needle (no. 41)"])
    expect(tab.locator(".heading h2")).to_have_text("1 row")
    tab.get_by_label("Search the cells").fill("")
    tab.get_by_label("Status").select_option("labeled")
    tab.get_by_label("Confidence").select_option("Below 50%")
    expect(tab.get_by_text("No row matches")).to_be_visible()


def test_the_map(serve, animals, open_tab):
    server = serve(animals(2))
    tab = open_tab(f"{server.address}#map")
    expect(tab.locator(".legend li")).to_have_count(2)
    box, points = tab.locator("canvas").bounding_box(), server.client.get("map").json()

    def place(x, y):
        return box["x"] + 28 + x * (box["width"] - 56), box["y"] + 28 + y * (box["height"] - 56)

    top = min(range(150), key=points["y"].__getitem__)
    tab.mouse.move(*(spot := place(points["x"][top], points["y"][top])))
    expect(tab.locator(".tip")).to_contain_text(f"Row {points['rows'][top] + 1}")

    tab.keyboard.down("Shift")
    tab.mouse.move(*place(0.2, -0.02))
    tab.mouse.down()
    for corner in ((0.8, -0.02), (0.8, 0.5), (0.2, 0.5)):
        tab.mouse.move(*place(*corner))
    tab.mouse.up()
    tab.keyboard.up("Shift")
    expect(tab.get_by_text("50 rows selected")).to_be_visible()
    tab.get_by_placeholder("Type a class for them").focus()
    type_class(tab, "owl")
    tab.get_by_text("Label all 50").click()
    expect(tab.locator(".legend li", has_text="owl")).to_contain_text("50")
    assert [row for row, label in server.labels().items() if label == "owl"] == list(range(2, 150, 3))

    # After a zoom around the row and a drag, the row is where it was dragged to.
    tab.mouse.move(*spot)
    tab.mouse.wheel(0, -800)
    tab.mouse.down()
    tab.mouse.move(*place(0.5, 0.5))
    tab.mouse.up()
    tab.mouse.move(place(0.5, 0.5)[0] + 1, place(0.5, 0.5)[1])
    expect(tab.locator(".tip")).to_be_visible()
    expect(tab.locator(".tip")).to_contain_text(f"Row {points['rows'][top] + 1}")
    tab.locator("canvas").press("Enter")
    assert int(tab.locator("aside .heading h2").inner_text().split()[0]) < 10


def test_a_suspect_is_corrected_and_classes_are_edited(serve, animals, open_tab):
    cells = animals(60)
    server = serve(cells.with_columns(cells["label"].scatter(3, "owl")))
    tab = open_tab(f"{server.address}#progress")
    tab.get_by_role("link", name="owl may be cat").click()
    expect(tab.locator(".stage")).to_have_attribute("data-row", "3")
    tab.keyboard.press("1")
    expect(tab.get_by_text("No label looks wrong")).to_be_visible()
    names = tab.locator("table.classes .class")
    for former, name, left in (("cat", "lynx", ["dog", "lynx", "owl"]), ("dog", "LYNX", ["lynx", "owl"])):
        tab.get_by_label(f"Edit {former}").press("Enter")
        type_class(tab, name)
        expect(names).to_have_text(left)
    tab.get_by_label("Edit owl").click()
    tab.get_by_text("Delete it and its 20 labels").click()
    expect(names).to_have_text(["lynx"])
    tab.get_by_text("Add a class").click()
    type_class(tab, "emu")
    expect(names).to_have_text(["emu", "lynx"])
    assert server.labels() == {row: "lynx" for row in range(60) if row % 3 != 2}


def test_downloads_and_rows_shown_as_what_they_are(serve, animals, open_tab, tmp_path):
    Image.new("RGB", (40, 30), "red").save(png := io.BytesIO(), "PNG")
    cells = animals().with_columns(photo=pl.lit(png.getvalue()), **{MARKUP: pl.lit(MARKUP)})
    server = serve(cells, "--features", "x", "y", name="animals.parquet")
    tab = open_tab(f"{server.address}#finish")
    tab.get_by_label("Download the model").click()
    expect(tab.get_by_text("Label a few rows first")).to_be_visible()

    go_to(tab, "Label")
    row = shown_row(tab)
    expect(tab.locator(".shown img")).to_have_js_property("naturalWidth", 40)
    expect(tab.locator(".shown .text")).to_have_text(MARKUP)
    expect(tab.locator(".shown dt")).to_have_count(2)
    type_class(tab, MARKUP)
    expect(tab.locator(".history .class")).to_have_text(MARKUP)

    go_to(tab, "Finish")
    for title in ("the labeled table", "your labels", "the model", "the report"):
        with tab.expect_download() as started:
            tab.get_by_label(f"Download {title}").click()
        started.value.save_as(tmp_path / started.value.suggested_filename)
    labeled = pl.read_parquet(tmp_path / "animals-labeled.parquet")
    assert labeled[:, : cells.width].equals(cells)
    assert labeled[:, -3].unique().to_list() == [MARKUP]
    assert pl.read_csv(tmp_path / "animals-labels.csv")["row"].to_list() == [row + 1]
    assert peakspread.load(tmp_path / "animals-model.npz").classes_.tolist() == [MARKUP]
    report = open_tab((tmp_path / "animals-report.html").as_uri())
    expect(report.locator("#classes .class")).to_have_text(MARKUP)
    expect(report.locator("#map path").first).to_be_visible()


def test_a_reload_a_second_tab_and_a_killed_server_lose_nothing(serve, animals, open_tab):
    server = serve(animals(3))
    before = server.path.read_bytes()
    tab, other = open_tab(server.address), open_tab(server.address)
    first = shown_row(tab)
    assert shown_row(other) == first
    tab.keyboard.press("1")
    expect_saved(other, 4)
    assert shown_row(other) != first
    other.close()
    tab.reload()
    expect_saved(tab, 4)

    second = shown_row(tab)
    tab.route("**/api/steps", lambda request: (server.kill(), request.abort()), times=1)
    tab.keyboard.press("2")
    expect(tab.get_by_role("alert")).to_contain_text("not running")
    expect(tab.get_by_role("alert")).to_contain_text("Not saved yet: 1 answer")
    tab.keyboard.press("3")  # refused, since it could not be saved either

    restarted = serve(port=server.port)
    expect_saved(open_tab(restarted.address), 5)
    assert restarted.labels() == {0: "cat", 1: "dog", 2: "owl", first: "cat", second: "dog"}
    expect(tab.get_by_role("alert")).to_contain_text("Open the address that peakspread printed")
    expect(tab.get_by_role("alert")).to_contain_text("All your labels are saved")
    assert server.path.read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="limits the file size of another process")
def test_a_full_disk_is_told_and_the_label_waits(serve, animals, open_tab):
    import resource

    server = serve(animals(3))
    tab = open_tab(server.address)
    row = shown_row(tab)
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    tab.keyboard.press("3")
    expect(tab.get_by_role("alert")).to_contain_text("animals.csv.labels.sqlite")
    expect(tab.locator("#saved")).to_have_text("Not saved")
    assert server.state()["labeled"] == 3
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
    expect_saved(tab, 4)
    expect(tab.get_by_role("alert")).to_be_empty()
    assert server.labels()[row] == "owl"
