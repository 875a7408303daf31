import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import tallygram as tg
from tallygram.core.progress import track
from tallygram.web.opening.memo import Memo
from tallygram.web.pages.visit import Visit
from tallygram.web.serving import limits, server


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"referer": "https://other.example/page"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_other_sites_and_hosts_are_refused(app, headers):
    assert app.get("ngrams", headers=headers).status_code == 403
    assert app.post("open", files={"files": ("a.txt", b"rum")}, headers=headers).status_code == 403


def test_only_the_secret_opens_the_app_and_the_printed_address_makes_it_a_cookie(app):
    secret = app.headers["authorization"].split()[1]
    with httpx.Client(base_url=app.base_url, timeout=150, trust_env=False) as stranger:
        for path in ("", "ngrams", "api/status", "export/ngrams.csv", "document", "report.html", "nothing", "?token=é"):
            assert stranger.get(path).status_code == 403
        for headers in ({"authorization": "token wrong"}, {"cookie": f"tallygram-{app.base_url.port}="}):
            assert stranger.get("ngrams", headers=headers).status_code == 403
        assert stranger.post("open", files={"files": ("a.txt", b"rum")}).status_code == 403
        assert stranger.get("api/status", headers={"authorization": f"Bearer {secret}"}).status_code == 200
        assert not stranger.cookies
        reply = stranger.get(app.printed)
        assert reply.headers["location"] == "/overview"
        assert reply.headers["set-cookie"].endswith("HttpOnly; SameSite=Strict")
        assert stranger.get("ngrams").status_code == 200
        stranger.cookies.clear()
        assert stranger.get("api/predict", params={"text": "a", "token": secret, "top": 2}).status_code == 200
        assert "token=" not in stranger.get("ngrams", params={"token": secret}).text


def test_each_start_has_its_own_secret(monkeypatch):
    monkeypatch.delenv("TALLYGRAM_TOKEN", raising=False)
    assert len({server.new_secret() for _ in range(5)}) == 5
    assert len(server.new_secret()) >= 32


def test_own_pages_are_answered_through_a_forwarded_port(app):
    headers = {"host": "localhost:9", "origin": "http://localhost:9", "referer": "http://localhost:9/ngrams"}
    reply = app.get("ngrams", headers=headers | {"sec-fetch-site": "same-origin"})
    assert reply.status_code == 200
    assert "script-src 'self';" in reply.headers["content-security-policy"]


def test_no_request_reads_a_file(app, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("salt")
    assert app.get("ngrams", params={"stopwords": str(secret)}).status_code == 400
    assert app.get("api/detect", params={"text": "x", "languages": str(secret)}).status_code == 400
    assert "Nothing matches" in app.get("concordance", params={"query": str(secret)}).text
    for path in ("static/..%2fapp.py", f"static/{secret}", "docs"):
        assert app.get(path).status_code == 404
    assert app.get("export/ngrams.csv%0d%0aX-Added:1").status_code == 400


def test_oversized_queries_are_refused(app, monkeypatch):
    assert app.get("concordance", params={"query": "x" * 17_000}).status_code == 414
    assert "10000" in app.post("api/predict", json={"text": "x" * 10_001}).json()["detail"]
    monkeypatch.setattr(limits, "JSON_BYTES", 100)
    assert app.post("api/detect", json={"texts": ["x" * 200]}).status_code == 413
    assert app.post("api/detect", content=iter([b" " * 200])).status_code == 413


def test_predictions_are_the_librarys(app, notes):
    model = tg.LanguageModel.train(notes)
    for text, typed in (("", ""), ("a little olive ", ""), ("Pump the Ty", "Ty")):
        reply = app.post("api/predict", json={"text": text, "top": 3}).json()
        assert [tuple(row.values()) for row in reply["suggestions"]] == model.predict(text, 3)
        assert reply["typed"] == typed
        assert app.get("api/predict", params={"text": text, "top": 3}).json() == reply


def test_detections_are_the_librarys(app):
    texts = ["Waar is het station?", "12345", "Wo ist der Bahnhof?"]
    for top in (1, 3):
        reply = app.post("api/detect", json={"texts": texts, "top": top}).json()
        assert [row["language"] for row in reply] == ["nl", "und", "de"]
        assert reply[0]["confidence"] == pytest.approx(tg.detect_language(texts[0]).confidence)
    assert app.get("api/detect", params={"text": texts[0], "languages": ["af", "fr"]}).json()["name"] == "Afrikaans"


@pytest.mark.parametrize(
    "body", [b"{", b'{"text": 1}', b'{"txet": "a"}', b'{"top": 0}', b'{"text": "\\ud800"}', b"\xff"]
)
def test_a_bad_body_gets_one_sentence(app, body):
    reply = app.post("api/predict", content=body, headers={"content-type": "application/json"})
    assert reply.status_code in {400, 422}
    assert isinstance(reply.json()["detail"], str)


def test_the_schema_describes_the_replies(app):
    schema = app.get("openapi.json").json()
    models = schema["components"]["schemas"]
    assert set(schema["paths"]) == {"/api/predict", "/api/detect", "/api/status"}
    assert set(app.get("api/predict").json()) == set(models["Prediction"]["properties"])
    assert set(app.get("api/detect?text=tea&spans=1").json()) == set(models["Detection"]["properties"])
    assert "/api/detect -H" in app.get("api").text


def test_slow_analyses_show_progress_and_hold_up_no_suggestion(serving, notes, monkeypatch):
    started, finish, find = threading.Event(), threading.Event(), Visit.run

    def slow(visit, top):
        with track("Pondering", 4) as advance:
            advance(1)
            started.set()
            assert finish.wait(150)
        return find(visit, top)

    monkeypatch.setattr(Visit, "run", slow)
    with serving(notes) as app, ThreadPoolExecutor(8) as tabs:
        waiting = [tabs.submit(app.get, f"ngrams?n={n}") for n in range(1, 9)]
        assert started.wait(150)
        assert app.get("api/predict?text=olive+").json()["suggestions"][0]["word"] == "oil"
        status = app.get("api/status").json()
        assert (status["task"], status["progress"]) == ("Pondering", 0.25)
        assert not any(tab.done() for tab in waiting)
        finish.set()
        assert [tab.result().status_code for tab in waiting] == [200] * 8


def test_the_memo_keeps_to_its_budget_and_forgets_failures():
    memo = Memo(10)
    for key in "abc":
        memo.get(key, lambda: "four", len)
        memo.peek("a")
    assert [memo.peek(key) for key in "abc"] == ["four", None, "four"]
    with pytest.raises(ZeroDivisionError):
        memo.get("d", lambda: 1 / 0)
    assert memo.get("d", lambda: 2) == 2


def test_a_port_in_use_is_said_before_any_reading(app, cli):
    status, _, error = cli("serve", "no-such-file.txt", "--port", app.base_url.port)
    assert (status, error) == (
        1,
        f"Error: Cannot listen on port {app.base_url.port}: it is in use; choose another with --port.\n",
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_the_command_serves_text_and_a_model_until_it_is_interrupted(notes, tmp_path):
    tg.LanguageModel.train(["Olive trees grow slowly."]).save(model := tmp_path / "trees.lm")
    command = [
        sys.executable,
        "-m",
        "tallygram",
        "serve",
        notes,
        "--where",
        "topic=sky",
        "--model",
        model,
        "--port",
        "0",
    ]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "-q"], env=os.environ | {"TALLYGRAM_TOKEN": "mine"}, **streams) as process:
        try:
            address, _, secret = process.stdout.readline().split()[3].partition("?token=")
            assert secret == "mine"
            with httpx.Client(
                base_url=address, headers={"authorization": "token mine"}, timeout=150, trust_env=False
            ) as app:
                assert app.base_url.host == "127.0.0.1"
                assert app.get("api/predict?text=olive+").json()["suggestions"][0]["word"] == "trees"
                assert app.get("api/status").json()["corpus"]["documents"] == 2
                assert "--where topic=sky" in app.get("ngrams").text
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (0, "")
