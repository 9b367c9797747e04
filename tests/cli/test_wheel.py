"""What an installed heeflow holds."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
PLACES = {"heeflow": "heeflow", "operators": "heeflow/operators", "graphs": "heeflow/graphs"}


def test_the_wheel_holds_every_source_file_and_runs_away_from_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in PLACES:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    expected = {
        f"{place}/{file.relative_to(source / folder).as_posix()}"
        for folder, place in PLACES.items()
        for file in (source / folder).rglob("*")
        if file.is_file()
    }
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(site)

    script = """
import heeflow, heeflow.graphs, heeflow.operators, heeflow.testing
image = heeflow.testing.squares((99, 99), {"red": (0, 0, 50, 50)})
print(heeflow.load("graphs/paper.yaml", "scripted").ask(image, "Colour?").answer)
print(heeflow.__file__, heeflow.graphs.__file__, heeflow.operators.__file__, sep="\\n")
"""
    env = os.environ | {"PYTHONPATH": str(site)}
    answer, *files = subprocess.check_output([sys.executable, "-c", script], cwd=site, env=env, text=True).splitlines()
    assert answer == "red"
    assert [Path(file).is_relative_to(site) for file in files] == [True] * 3
