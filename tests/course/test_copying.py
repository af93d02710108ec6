"""The command that hands out the course."""

from pathlib import Path

import pytest

from sparx_widgets.course import copy_course
from sparx_widgets.course.__main__ import main
from tests.course.lessons import NOTEBOOKS


def test_a_second_copy_restores_what_is_missing_and_keeps_a_students_work(tmp_path, capsys):
    folder = tmp_path / "my course" / "week 1"
    main([str(folder)])
    assert sorted(p.name for p in folder.iterdir()) == sorted(p.name for p in NOTEBOOKS.glob("0*"))
    worked, lost, linked = (folder / f"{n}.ipynb" for n in ("02_xor", "03_compas", "04_trust"))
    worked.write_text("mine")
    lost.unlink()
    linked.unlink()
    linked.symlink_to(tmp_path / "elsewhere")
    main([str(folder), "--solutions"])
    assert worked.read_text() == "mine" and not (tmp_path / "elsewhere").exists()
    assert lost.read_bytes() == (NOTEBOOKS / lost.name).read_bytes()
    assert len(list(folder.glob("solutions/*.md"))) == 6
    assert f"kept   {worked}" in capsys.readouterr().out


def test_it_works_on_a_file_system_without_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    copied = copy_course(tmp_path)
    assert all(copied.values()) and set(copied) == set(tmp_path.iterdir())


def test_a_file_in_place_of_the_folder_is_reported(tmp_path, capsys):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(SystemExit, match="1"):
        main([str(tmp_path / "taken")])
    assert "is a file" in capsys.readouterr().err and (tmp_path / "taken").read_text() == "mine"
