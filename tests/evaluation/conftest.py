import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from heeflow.cli.main import main
from heeflow.graph import operator
from heeflow.models import backend
from tests.evaluation.support import PLUGIN


@pytest.fixture(autouse=True)
def forget_plugins(monkeypatch):
    """Other tests list the registered operators and backends."""
    operator.operators(), backend.backends("vlm")  # The built-in ones must register before the copies are made.
    for registry in (operator, backend):
        monkeypatch.setattr(registry, "_REGISTERED", dict(registry._REGISTERED))
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if name.startswith("heeflow_plugin_"):
            del sys.modules[name]


@pytest.fixture
def heeflow(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder of the test's own, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.fixture
def evaluate(heeflow):
    """Runs eval on scripted models, checks its status, and gives all that it printed."""

    def call(data, *flags, graph="baselines/direct", out="out", status=0):
        code, *printed = heeflow("eval", graph, data, "--preset=scripted", "--out", out, *flags)
        assert code == status, printed
        return "".join(printed)

    return call


@pytest.fixture
def trapped(heeflow, graph_file, tmp_path):
    """The plain model followed by plugin.py's Trap."""
    nodes = {"answer": {"op": "Answer", "next": "trap"}, "trap": {"op": "Trap", "folder": str(tmp_path)}}
    return graph_file({"start": "answer", "nodes": nodes})


@pytest.fixture
def launch(trapped):
    """Starts eval as a process in a group of its own, as a shell does."""
    started = []

    def start(*flags, **options):
        command = ["eval", trapped, "q.jsonl", "--preset=scripted", "--out=out", f"--plugin={PLUGIN}", *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
        # A test run in the background would hand down an ignored Ctrl-C.
        options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        started.append(subprocess.Popen([sys.executable, "-m", "heeflow", *command], **pipes, **options))
        return started[-1]

    yield start
    for process in started:
        with suppress(ProcessLookupError), process:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def until_lines():
    """Waits for a process to have written so many lines to a file."""

    def wait(process, path, count=1):
        deadline = time.monotonic() + 180
        while not Path(path).exists() or Path(path).read_text("utf-8").count("\n") < count:
            assert process.poll() is None, process.communicate()
            assert time.monotonic() < deadline, f"{path} never had {count} lines"
            time.sleep(0.05)

    return wait
