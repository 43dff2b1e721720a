"""Each job of the walk-through runs as printed. Known classes stand in for the person."""

import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

WALKTHROUGH = (Path(__file__).parents[2] / "docs" / "walkthrough.md").read_text("utf-8")


def follow(cli, heading, truth=None):
    """Run a section's commands, and return the labeled table."""
    section = WALKTHROUGH.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    for line in "".join(re.findall(r"```sh\n(.*?)```", section, re.S)).splitlines():
        program, *arguments = shlex.split(line)
        status, _, err = cli.run(*arguments)
        assert (program, status) == ("peakspread", 0), err
        if arguments[0] in ("suggest", "audit"):
            form = pl.read_csv(arguments[-1])
            form.with_columns(label=pl.Series(truth)[form["row"] - 1]).write_csv(arguments[-1])
    return pl.read_csv("labeled.csv")


def share_right(cli, heading, truth):
    return (follow(cli, heading, truth)["predicted_label"] == pl.Series(truth)).mean()


def test_texts(cli, real_text_model):
    messages = {
        "billing": ["I was charged twice for", "The invoice is wrong for", "Please refund my payment for"],
        "delivery": ["Where is the parcel with", "The courier never came with", "When will you ship"],
        "broken product": ["There is a crack in", "Smoke came out of", "A part snapped off"],
    }
    things = ["the lamp", "my kettle", "our new toaster", "the radio", "that fan"]
    rows = [(f"{start} {thing}", name) for name in messages for start in messages[name] for thing in things]
    pl.DataFrame({"message": [text for text, _ in rows]}).write_csv("tickets.csv")
    assert share_right(cli, "Texts", [name for _, name in rows]) > 0.9


def test_a_mixed_table(cli):
    draws = np.random.default_rng(0)
    codes = draws.integers(3, size=400)
    table = pl.DataFrame(
        {
            "spend": pl.Series((20 + 40 * codes + draws.normal(0, 8, 400)).round(2)).scatter([5, 50], None),
            "plan": np.array(["free", "basic", "pro"])[np.where(draws.random(400) < 0.7, codes, 0)],
            "joined": np.datetime64("2022-01-01") + draws.integers(700, size=400),
        }
    )
    table.write_csv("customers.csv")
    table[:30].write_csv("new.csv")
    assert share_right(cli, "A mixed table", np.array(["casual", "regular", "loyal"])[codes]) > 0.9
    assert pl.read_csv("new-labeled.csv").height == 30
    assert Path("report.html").exists()


def test_pictures(cli, real_image_model):
    draws, names = np.random.default_rng(0), {}
    for at in range(12):
        kind = ("noise", "stripes")[at % 2]
        pixels = (
            draws.random((64, 64))
            if kind == "noise"
            else np.sin(np.arange(64) / (1 + at / 9)) > np.zeros((64, 1))
        )
        path = Path("photos", kind if at < 4 else "", f"{at}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray((255 * pixels).astype(np.uint8)).save(path)
        names[path.relative_to("photos").as_posix()] = kind
    assert dict(follow(cli, "Pictures")["file", "predicted_label"].rows()) == names
