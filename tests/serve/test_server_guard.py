import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module

import httpx
import pytest

from heeflow.errors import HeeflowError, InputError
from heeflow.serve.settings import KEY_VARIABLE, Settings
from heeflow.testing import ScriptedVlm
from tests.serve.serving import QUESTION, HeldVlm, WatchedEngine, chat, eventually, serving, square_file

KEY = "correct-horse-battery"
CHAT = "/v1/chat/completions"


@contextmanager
def posting(url, path, body, sent=None):
    """Post the first `sent` bytes of `body`, and hang up on leaving."""
    address, content = httpx.URL(url), json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n\r\n"
    with socket.create_connection((address.host, address.port), timeout=60) as connection:
        connection.sendall(head.encode() + content[:sent])
        yield connection


def post(url, path=CHAT, **arguments):
    return httpx.post(url + path, timeout=60, **arguments)


@pytest.fixture(scope="module")
def url():
    with serving(max_body_mb=1) as url:
        yield url


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example", "Origin": "http://localhost.other.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_other_sites_are_refused(url, headers, status):
    assert post(url, json=chat(), headers=headers).status_code == status


def test_a_large_body_gets_413_whether_or_not_it_declares_its_size(url):
    for content in (b"x" * (1024**2 + 1), iter([b"x" * 1024**2, b"x"])):
        response = post(url, content=content)
        assert response.status_code == 413
        assert "1 MB (--max-body)" in response.text
    assert httpx.get(f"{url}/health").json() == {"status": "ok"}


def test_a_full_queue_gets_429_and_health_still_answers():
    vlm = HeldVlm()
    with serving(vlm=vlm, max_queue=1) as url, posting(url, CHAT, chat()) as first:
        assert vlm.asked.wait(60)
        second, health = post(url, json=chat()), httpx.get(f"{url}/health")
        vlm.let_go.set()
        assert (second.status_code, second.headers["Retry-After"], health.status_code) == (429, "1", 200)
        assert first.recv(12) == b"HTTP/1.1 200"


def test_a_stalled_upload_gives_up_its_place():
    with serving(max_queue=1, stall_seconds=0.5) as url, posting(url, CHAT, chat(), sent=10) as stalled:
        assert stalled.recv(12) == b"HTTP/1.1 408"
        eventually(lambda: post(url, json=chat()).status_code == 200)


@pytest.mark.parametrize("kind", ["whole", "stream", "page"])
def test_a_client_that_leaves_cancels_its_search_and_frees_its_place(kind):
    vlm = HeldVlm()
    engine = WatchedEngine(vlm)
    with serving(engine, max_queue=1) as url:
        request = CHAT, chat(stream=kind == "stream")
        if kind == "page":
            image = post(url, "/api/images", content=square_file()).json()["image"]
            request = "/api/ask", {"image": image, "question": QUESTION}
        with posting(url, *request):
            assert vlm.asked.wait(60)
        eventually(engine.searches[0].cancelled)
        vlm.let_go.set()
        eventually(lambda: post(url, json=chat()).status_code == 200)


def test_a_failed_search_gets_500_and_the_server_goes_on():
    class FailsOnce(ScriptedVlm):
        failed = False

        def write(self, prompts):
            if not self.failed:
                self.failed = True
                raise RuntimeError("the card fell out")
            return super().write(prompts)

    with serving(vlm=FailsOnce()) as url:
        assert [post(url, json=chat()).status_code for _ in range(2)] == [500, 200]


def test_any_address_but_loopback_needs_a_key(monkeypatch):
    from heeflow.serve.app import bind

    monkeypatch.setattr(socket, "socket", None)
    with pytest.raises(InputError, match=KEY_VARIABLE):
        bind("0.0.0.0", 0, Settings())


def test_a_port_in_use_is_named(url):
    from heeflow.serve.app import bind

    with pytest.raises(InputError, match=f"port {httpx.URL(url).port}"):
        bind("127.0.0.1", httpx.URL(url).port, Settings())


def test_without_fastapi_the_command_names_the_extra(monkeypatch):
    command = import_module("heeflow.cli.serve")
    monkeypatch.setattr(command, "find_spec", lambda name: None)
    with pytest.raises(HeeflowError, match=re.escape('pip install ".[serve]"')):
        command.serve("paper")


def test_the_command_takes_its_key_from_the_environment_and_never_shows_it():
    command = [sys.executable, "-c", "from heeflow.cli.main import main; main()"]
    command += ["serve", "paper", "--preset", "scripted", "--port", "0"]
    environment = os.environ | {KEY_VARIABLE: KEY}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        try:
            said = ""
            while not (found := re.search(r"http://127\.0\.0\.1:\d+", said)):
                said += next(run.stdout)
            given = [b"", b"Bearer wrong", b"Bearer \xe9", f"Basic {KEY}".encode(), f"Bearer {KEY}".encode()]
            responses = [post(found[0], json=chat(), headers={"Authorization": value}) for value in given]
            responses += [
                httpx.get(f"{found[0]}{path}?key={KEY}") for path in ("/v1/models", "/api/setup", "/", "/health")
            ]
        finally:
            run.terminate()
        said += run.stdout.read()
    assert [response.status_code for response in responses] == [401, 401, 401, 401, 200, 401, 401, 200, 200]
    assert KEY not in said + "".join(response.text for response in responses)
