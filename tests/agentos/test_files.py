"""The file tools read their folder, and nothing else."""

import os

import pytest

from cua_nb.agentos.files import Folder
from cua_nb.errors import InvalidAction


@pytest.fixture
def tools(tmp_path):
    root = tmp_path / "work"
    (root / "notes").mkdir(parents=True)
    (root / "notes/a.txt").write_bytes("\ufeffOne\r\nTwö\r\nThree\r\n".encode())
    (root / "wide.txt").write_text("TWÖ", encoding="utf-16")
    (root / "picture.png").write_bytes(b"\x89PNG\xff\xfe")
    (root / ".env").write_text("private")
    (tmp_path / "work-other").mkdir()
    (tmp_path / "work-other/b.txt").write_text("private")
    (root / "out").symlink_to(tmp_path / "work-other")
    (root / "env.txt").symlink_to(root / ".env")
    os.mkfifo(root / "pipe")
    return {tool.spec.name: tool for tool in Folder(root).tools()}


async def test_reading_listing_and_searching(tools, tmp_path):
    whole = str(tmp_path / "work/notes/a.txt")
    assert await tools["Read"]({"file_path": whole}) == "One\nTwö\nThree\n"
    part = {"file_path": "notes/a.txt", "offset": 2, "limit": 1}
    assert await tools["Read"](part) == "Twö\n[1 more lines]"
    assert (await tools["Glob"]({})).split() == ["notes/", "picture.png", "pipe", "wide.txt"]
    assert await tools["Grep"]({"pattern": "twö"}) == "notes/a.txt:2: Twö\nwide.txt:1: TWÖ"


@pytest.mark.parametrize("name", ["../work-other/b.txt", "out/b.txt", ".env", "env.txt", "a\0"])
async def test_nothing_outside_or_hidden_is_read(tools, name):
    with pytest.raises(InvalidAction, match="outside the folder"):
        await tools["Read"]({"file_path": name})


async def test_patterns_stay_inside(tools, tmp_path):
    for pattern in ("out/*", ".*", "**/*"):
        assert await tools["Grep"]({"pattern": "private", "glob": pattern}) == "No line matches."
    for pattern in ("../*", f"{tmp_path}/*", ""):
        with pytest.raises(InvalidAction, match="inside the working directory"):
            await tools["Glob"]({"pattern": pattern})


@pytest.mark.parametrize(("name", "words"), [("pipe", "not a file"), ("picture.png", "not text")])
async def test_what_is_not_text_is_named(tools, name, words):
    with pytest.raises(InvalidAction, match=words):
        await tools["Read"]({"file_path": name})
