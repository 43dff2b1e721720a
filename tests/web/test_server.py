"""The server's requests, its privacy, and the command around it."""

import re
import socket
import subprocess
import threading
import time
from pathlib import Path
from unittest.mock import Mock
from urllib.request import url2pathname

import httpx
import polars as pl
import pytest
from PIL import Image
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from peakspread.errors import InputError
from peakspread.job import Job, Settings
from peakspread.labels.keys import KeyedTable
from peakspread.labels.labels import Labels
from peakspread.labels.ledger import Ledger
from peakspread.labels.store import Entry, LabelStore
from peakspread.progress import watching
from peakspread.sources.table import MemoryTable
from peakspread.web import views
from peakspread.web.downloads import write_download
from peakspread.web.guard import MAX_REQUEST_BYTES, Guard
from peakspread.web.server import _listen
from peakspread.web.workspace import Workspace


@pytest.fixture
def guard():
    return Guard(PlainTextResponse("private"), 8765)


def test_only_the_printed_address_gets_in(guard):
    client = TestClient(guard)
    for address in (guard.address, guard.address[:-1], guard.address.replace("127.0.0.1", "localhost")):
        assert client.get(address).text == "private"
    for path in ("", "api/state", "é/", guard.address.split("/")[3][:-1] + "/"):
        assert client.get(f"http://127.0.0.1:8765/{path}").status_code == 403
    assert "default-src 'none'" in client.get(guard.address).headers["content-security-policy"]


def test_the_address_for_the_browser_works_once(guard):
    assert TestClient(guard).get(guard.one_time_address).url == guard.address
    assert TestClient(guard).get(guard.one_time_address).status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://127.0.0.1:8765"}, 200),
        ({"origin": "http://127.0.0.1:8766"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "other.invalid:8765"}, 403),
        ({"host": "other.invalid:8765", "origin": "http://other.invalid:8765"}, 403),
        ({"content-length": str(MAX_REQUEST_BYTES + 1)}, 413),
        ({"transfer-encoding": "chunked"}, 413),
    ],
)
def test_other_hosts_and_origins_and_large_requests_are_refused(guard, headers, status):
    assert TestClient(guard).post(guard.address, headers=headers).status_code == status


def test_it_listens_on_this_machine_only():
    with _listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_bad_requests_change_nothing_and_only_named_pictures_are_served(serve, animals, tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    (tmp_path / "b.png").write_text("not a picture")
    cells = animals(3).with_columns(photo=pl.Series(["a.png", "b.png", None] * 50))
    server = serve(cells, "--ignore", "photo")
    good = {"label": "cat", "rows": [5]}
    changes = [{"rows": rows} for rows in ([150], [-1], [1.5], [True], "5", [])]
    changes += [{"label": label} for label in (" ", None, 3, "x" * 501)] + [{"table": "older"}, {"asked": []}]
    for change in changes:
        assert server.step("label", **good | change).status_code == 400
    assert server.step("drop", **good).status_code == 400
    for body in (b"[1]", b"{", b"\xff"):
        assert server.client.post("steps", content=body).status_code == 400
    for path in ("card?row=150", "card?row=x", "card", "rows?class=emu", "rows?group=999", "similar?page=-1"):
        assert server.client.get(path).status_code == 400
    assert server.state()["history"] == []

    def picture(row, column):
        return server.client.get("picture", params={"row": row, "column": column, "size": "small"})

    assert picture(0, "photo").content.startswith(b"\xff\xd8")
    assert {picture(*cell).status_code for cell in [(1, "photo"), (2, "photo"), (0, "x"), (0, "a.png")]} == {
        404
    }
    for path in ("a.png", "animals.csv", "%2e%2e/app.py", "api/downloads/table", "api/downloads/other"):
        assert httpx.get(server.address + path, trust_env=False).status_code == 404


def test_labels_outlive_the_server_and_follow_their_rows(serve, animals, cli):
    cells = animals(3)
    server = serve(cells)
    for _ in range(2):  # as when the first answer was lost on its way
        server.step("label", label="emu", rows=[10, 11], id="once")
    server.step("label", label="dog", rows=[0])
    server.step("rename", former="owl", label="bat")
    assert len(server.state()["history"]) == 3

    grown = pl.concat([cells, animals(0, 200)[150:]]).reverse().filter(pl.int_range(200) != 199 - 11)
    grown.write_csv(server.path)
    assert "has changed" in server.client.post("downloads/table").text
    server.process.terminate()
    assert server.process.wait() == 0

    expected = {188: "emu", 196: "bat", 197: "dog", 198: "dog"}
    restarted = serve()
    assert (restarted.labels(), restarted.state()["lost"]) == (expected, 1)
    (cli.folder / "given.csv").write_bytes(restarted.download("labels"))
    grown.drop("label").write_csv("bare.csv")
    for arguments in (
        ["animals.csv", "--labels", "animals.csv.labels.sqlite"],
        ["bare.csv", "--labels", "given.csv"],
    ):
        result = cli.table("label", *arguments)
        assert {row: result[row, -3] for row in (result[:, -1] == "given").arg_true()} == expected


def test_every_screen_answers_with_no_labels_and_with_all(serve, animals):
    server = serve(animals(1, 30))
    for action, step, n_labeled in [
        ("delete", {"former": "cat"}, 0),
        ("add", {"label": "emu"}, 0),
        ("label", {"label": "emu", "rows": [3], "asked": "audit"}, 1),
        ("label", {"label": "yak", "rows": list(range(30))}, 30),
    ]:
        server.step(action, **step)
        assert (server.state()["labeled"], server.state()["failure"]) == (n_labeled, None)
        for path in ("similar", "rows?text=1", "progress", "map", "card?row=0"):
            assert server.client.get(path).status_code == 200
    assert server.state()["queue"] == []
    assert b"No label was inferred" in server.download("report")


def test_a_step_is_saved_while_a_refit_runs_and_a_failed_refit_is_told(animals, tmp_path, monkeypatch):
    table, tasks = MemoryTable("animals", animals().rename({"label": "kind"})), []
    with watching(lambda task, done, total: tasks.append(task)):
        workspace = Workspace(
            Settings("kind"), Labels(), Ledger(LabelStore(tmp_path / "store"), KeyedTable(table, 150, "kind"))
        )
    assert "Finding similar rows" in tasks
    started, finish = threading.Event(), threading.Event()

    def fail_slowly(*arguments):
        started.set()
        finish.wait()
        raise MemoryError

    monkeypatch.setattr(Job, "relabel", fail_slowly)
    threading.Thread(target=workspace.keep_up, daemon=True).start()
    workspace.record([Entry("a", "label", "cat", row=0)])
    started.wait()
    workspace.record([Entry("b", "label", "dog", row=1)])
    assert len(LabelStore(tmp_path / "store").entries()) == 2
    finish.set()
    with pytest.raises(RuntimeError, match="Refitting failed"):  # not the user's fault
        workspace.current_job()
    assert views.ready_state(workspace, {})["failure"] == "MemoryError"
    write_download("labels", workspace, tmp_path / "labels.csv")
    assert pl.read_csv(tmp_path / "labels.csv")["row", "kind"].rows() == [(1, "cat"), (2, "dog")]


@pytest.mark.parametrize("error", [InputError("damaged"), OSError("gone")])
def test_an_unreadable_step_of_another_server_does_not_end_this_one(animals, tmp_path, monkeypatch, error):
    table = MemoryTable("animals", animals().drop("label"))
    workspace = Workspace(
        Settings(), Labels(), Ledger(LabelStore(tmp_path / "store"), KeyedTable(table, 150))
    )
    monkeypatch.setattr("peakspread.web.workspace._LOOK_ELSEWHERE_SECONDS", 0)
    monkeypatch.setattr(workspace.ledger, "entries", Mock(side_effect=[error, KeyboardInterrupt]))
    LabelStore(tmp_path / "store").add([Entry("1", "add", "emu")])
    with pytest.raises(KeyboardInterrupt):
        workspace.keep_up()


def test_what_cannot_be_served_is_refused_in_plain_words(cli, animals):
    animals(3).write_csv("animals.csv")
    assert "missing.csv" in cli.refusal("serve", "missing.csv")
    assert "--store" in cli.refusal("serve", "-")
    animals(6).fill_null("todo").write_csv("marked.csv")
    assert "--unlabeled" in cli.run("serve", "marked.csv", "--no-browser", "--port", 0).err
    assert "not a label file" in cli.refusal("serve", "animals.csv", "--store", "animals.csv")
    assert "--store" in cli.refusal("serve", "animals.csv", "--store", "no/such/folder")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in cli.refusal("serve", "animals.csv", "--port", taken.getsockname()[1])


def test_the_browser_is_opened_and_hears_of_a_failure(cli, animals, monkeypatch):
    heard = []

    def browse(address):
        with httpx.Client(follow_redirects=True, trust_env=False) as client:
            page = client.get(address).url
            while (state := client.get(f"{page}api/state").json())["phase"] == "loading":
                pass
        heard.append(state["failure"])

    monkeypatch.setattr("webbrowser.open", browse)
    animals(3).write_csv("animals.csv")
    status, _, err = cli.run("serve", "animals.csv", "--port", 0, "--ignore", "tail")
    assert status == 1
    assert "'tail'" in heard[0]
    assert heard[0] in err


def test_the_demo_leaves_a_report_and_a_command_that_works_as_printed(cli):
    printed = cli.run("demo").out.decode()
    assert float(re.search(r"Accuracy: ([\d.]+)%", printed)[1]) > 70
    report = Path(url2pathname(re.search(r"file://(\S+)", printed)[1]))
    assert "data:image/jpeg" in report.read_text("utf-8")
    command = f"exec {printed.splitlines()[-1]} --no-browser --port 0"
    with subprocess.Popen(command, shell=True, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            while (state := httpx.get(f"{address}api/state", trust_env=False).json())["phase"] == "loading":
                time.sleep(0.05)
        finally:
            server.terminate()
    assert state["labeled"] == 30
    assert [field["kind"] for field in state["queue"][0]["fields"]] == ["picture"]
