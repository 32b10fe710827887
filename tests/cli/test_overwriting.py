import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from acoviz.cli import main

FILES = {
    "k.s": "// target: gfx90a\ns_endpgm\n",
    "other.s": "s_nop 0\n",
    "macros.s": '.include "sub/first.txt"\ns_endpgm\n',
    "sub/first.txt": '.include "second.s"\n',
    "lib/second.s": "s_nop 0\n",
    "k.hip": '#include "tile.def"\n',
    "tile.def": "#define N 4\n",
    "unused.h": "#define M 4\n",
    "trace/filenames.json": json.dumps({"counter_names": [], "gfxip": 9}),
    "package.json": '{"name": "mine"}',
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize(
    "command",
    [
        "view k.s -o other.s",
        "stats k.s -o unused.h",
        "check k.s -o package.json",
        "check macros.s -o sub/first.txt",
        "fix macros.s -I lib -o lib/second.s",
        "fix k.hip -o tile.def",
        "fix k.s -o k.hip",
        "stalls trace/code.json -o trace/filenames.json",
    ],
)
def test_output_never_destroys_code(command):
    run = CliRunner().invoke(main, command.split())
    assert (run.exit_code, "would replace" in run.stderr) == (2, True)
    assert {name: Path(name).read_text() for name in FILES} == FILES


@pytest.mark.parametrize("output", ["out.json", "out.sarif", "out.csv", "out.txt", "check.log"])
def test_an_earlier_output_is_replaced(output):
    assert [CliRunner().invoke(main, ["check", "k.s", "-o", output]).exit_code for _ in range(2)] == [0, 0]
