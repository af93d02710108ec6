"""The command that hands out the course."""

import re
import sys
from pathlib import Path

import pytest

from sparx_widgets.course import copy_course
from sparx_widgets.course.__main__ import main
from sparx_widgets.course.needs import NEEDS
from tests.course.lessons import LESSONS, NOTEBOOKS, cells


def test_a_second_copy_restores_what_is_missing_and_keeps_a_students_work(tmp_path, capsys):
    folder = tmp_path / "my course" / "week 1"
    main([str(folder)])
    assert sorted(p.name for p in folder.iterdir()) == sorted(
        p.name for p in NOTEBOOKS.glob("*.ipynb")
    )
    worked, lost, linked = (folder / f"{n}.ipynb" for n in ("02_xor", "03_compas", "04_trust"))
    worked.write_text("mine")
    lost.unlink()
    linked.unlink()
    linked.symlink_to(tmp_path / "elsewhere")
    main([str(folder), "--solutions"])
    assert worked.read_text() == "mine" and not (tmp_path / "elsewhere").exists()
    assert lost.read_bytes() == (NOTEBOOKS / lost.name).read_bytes()
    assert len(list(folder.glob("solutions/*.md"))) == len(LESSONS)
    assert f"kept   {worked}" in capsys.readouterr().out


@pytest.mark.parametrize("error", [PermissionError, NotImplementedError])
def test_it_works_without_links_as_in_a_browser(tmp_path, monkeypatch, error):
    def refuse(*_):
        raise error

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    copied = copy_course(tmp_path)
    assert all(copied.values()) and set(copied) == set(tmp_path.iterdir())


def test_a_file_in_place_of_the_folder_is_reported(tmp_path, capsys):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(SystemExit, match="1"):
        main([str(tmp_path / "taken")])
    assert "is a file" in capsys.readouterr().err and (tmp_path / "taken").read_text() == "mine"


def test_the_command_names_the_extra_only_when_something_is_missing(tmp_path, capsys, monkeypatch):
    main([str(tmp_path)])
    assert "[course]" not in capsys.readouterr().out
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setitem(sys.modules, "skimage", None)
    main([str(tmp_path)])
    said = capsys.readouterr().out
    assert "torch (lessons 6, 8), scikit-image (lesson 6)." in said and ".[course]" in said


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_says_at_the_top_what_it_needs(lesson):
    imported = set(re.findall(r"^(?:import|from) (\w+)", "\n".join(cells(lesson, "code")), re.M))
    imported -= {
        "sparx_widgets",
        "sklearn",
        "numpy",
        "pandas",
        "matplotlib",
        *sys.stdlib_module_names,
    }
    imported |= {"torch"} if "transformers" in imported else set()
    assert imported == {module for module, lessons in NEEDS.items() if lesson in lessons}
    needs = "".join(re.findall(r"\*\*Needs\.\*\*.*\[course\]", cells(lesson, "markdown")[0]))
    said = set(re.findall(r"\w+", needs.replace("scikit-image", "skimage")))
    assert said & set(NEEDS) == imported
