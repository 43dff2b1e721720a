"""The page on a table of texts, of which only a small pool is embedded."""

from contextlib import closing
from uuid import uuid4

import numpy as np
import polars as pl
import pytest
from starlette.testclient import TestClient

from peakspread.cli.arguments import build_parser
from peakspread.cli.options import open_input, read_given, settings_of
from peakspread.labels.ledger import Ledger
from peakspread.labels.store import LabelStore
from peakspread.web.app import make_app
from peakspread.web.site import Site
from peakspread.web.workspace import Workspace
from tests.texts import classes_of, messages

POOL = 400
N = 1300
TRUTH = classes_of(N).tolist()


@pytest.fixture
def site(tmp_path, fake_model, monkeypatch):
    """It runs in this process, where the model has a stand-in."""
    monkeypatch.setattr("peakspread.job.sample.TEXT_POOL_SIZE", POOL)
    monkeypatch.setattr("peakspread.model.distillation.TEXT_POOL_SIZE", POOL)
    path = tmp_path / "in.csv"
    pl.DataFrame({"text": messages(N)}).write_csv(path)
    options = build_parser().parse_args(["serve", str(path)])
    options.progress = False
    site = Site(path, tmp_path / "store", tmp_path)
    with open_input(options) as table, closing(LabelStore(tmp_path / "store")) as store:
        given = read_given(table, options, page_classes=set())
        site.workspace = Workspace(settings_of(options, given), given.labels, Ledger(store, given.keyed))
        yield site


def test_the_page_asks_from_the_pool_and_labels_every_row(site, fake_model):
    client = TestClient(make_app(site), base_url="http://127.0.0.1/api/")
    workspace = site.workspace
    state = client.get("state").json()
    assert (state["rows"], state["sampled"], len(fake_model.seen)) == (N, POOL, POOL)

    pool = workspace.model.job.pool
    asked = [card["row"] for card in state["queue"]]
    outside = np.setdiff1d(np.arange(N), pool)[:6].tolist()
    assert asked
    assert set(asked) <= set(pool)
    for row in asked + outside:
        step = {"id": str(uuid4()), "table": state["table"], "asked": "chosen", "action": "label"}
        client.post("steps", json=step | {"rows": [row], "label": TRUTH[row]}).raise_for_status()
    workspace.model = workspace._refit(workspace.state)  # as `keep_up` would
    state = client.get("state").json()
    assert (state["labeled"], state["failure"]) == (len(asked + outside), None)
    assert not {card["row"] for card in state["queue"]} & {*asked, *outside}

    found = client.get("rows", params={"text": "courier"}).json()
    assert found["total"] == sum("courier" in text for text in np.array(messages(N))[pool])
    assert found["proposed"] == "delivery"
    for view in ("similar", "map", "progress", f"card?row={outside[0]}"):
        client.get(view).raise_for_status()

    client.post("downloads/table").raise_for_status()
    result = pl.read_csv(client.get("downloads/table").content)
    assert (result["predicted_label"] == pl.Series(TRUTH)).mean() > 0.97
    assert np.flatnonzero(result["status"] == "given").tolist() == sorted(asked + outside)
    assert len(fake_model.seen) < POOL + N // 4
