"""Peak memory of `heeflow eval` over 2,500 and 25,000 questions, each with an image of its own inside one TSV file."""

import base64
import io
import json
import os
import random
import shutil
import subprocess
import sys

import pytest

from heeflow.testing import squares

SMALL, LARGE = 2_500, 25_000
IMAGE_BYTES = 64_000


def write_table(path, rows):
    file, noise = io.BytesIO(), random.Random(0)
    # Large enough that the smaller run, too, fills the engine's cache of 1 GiB.
    squares((320, 256), {"red": (40, 40, 160, 160)}).save(file, "JPEG")
    with path.open("w") as table:
        table.write("index\tquestion\tA\tB\tC\tD\tanswer\timage\n")
        for index in range(rows):
            # Bytes past a JPEG's end make each image distinct and as heavy as a photo of its size.
            image = base64.b64encode(file.getvalue() + noise.randbytes(IMAGE_BYTES)).decode()
            table.write(f"{index}\tWhat colour is square {index}?\tblue\tred\tgreen\tyellow\tB\t{image}\n")


def measure(folder, rows):
    table, out = folder / "questions.tsv", folder / "run"
    folder.mkdir()
    try:
        write_table(table, rows)
        command = ["-m", "heeflow", "eval", "baselines/direct", table, "--preset", "scripted", "--out", out]
        with subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        assert json.loads((out / "summary.json").read_text())["correct"] == rows
        cpu_ms = 1000 * (usage.ru_utime + usage.ru_stime) / rows
        return {"file_mib": table.stat().st_size >> 20, "peak_mib": usage.ru_maxrss >> 10, "cpu_ms_a_question": cpu_ms}
    finally:
        shutil.rmtree(folder)


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in other units elsewhere")
def test_memory_stays_flat_over_ten_times_the_questions(benchmark, tmp_path):
    small = measure(tmp_path / "small", SMALL)
    large = benchmark.pedantic(measure, (tmp_path / "large", LARGE), rounds=1)
    benchmark.extra_info.update({str(SMALL): small, str(LARGE): large})
    print(benchmark.extra_info)
    assert large["file_mib"] > 2000
    assert large["peak_mib"] < 1.2 * small["peak_mib"]
