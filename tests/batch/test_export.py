import csv
import io
from pathlib import Path

import pytest

from acoviz import AcovizError, check
from acoviz.batch import write_atomically
from acoviz.batch.export import csv_text


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", "\rx", " =1"])
def test_text_that_starts_like_a_formula_stays_text(name):
    text = csv_text(["name", "change"], [{"name": name, "change": -3}, {"name": 'a,"b"\n=c'}])
    assert list(csv.reader(io.StringIO(text, newline="")))[1:] == [[f"'{name}", "-3"], ['a,"b"\n=c', ""]]


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path, monkeypatch):
    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[:2])
        raise KeyboardInterrupt

    path = tmp_path / "out.csv"
    path.write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(path, "new text")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_link_and_its_files_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o640)
    link.symlink_to(real)
    write_atomically(link, "a\r\nb")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"a\r\nb", 0o640)


@pytest.mark.parametrize(("name", "message"), [("out.xlsx", "which format"), ("nowhere/out.csv", "cannot write")])
def test_a_path_that_will_not_do_is_named(tmp_path, name, message):
    with pytest.raises(AcovizError, match=f"{name}.*{message}"):
        check([]).save(tmp_path / name)
