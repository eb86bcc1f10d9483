import os

import pytest

from llmeval_tui.core.files.disk import read_text, write_atomically
from llmeval_tui.core.model.errors import InputError


@pytest.mark.skipif(os.name != "posix", reason="needs modes and symbolic links")
def test_writing_keeps_the_mode_and_the_link(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with write_atomically(link) as file:
        file.write("a\r\n\ud83d")
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"a\r\n\\ud83d", 0o600)


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "a"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as file:
        file.write("new")
        raise KeyboardInterrupt
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]


def test_failures_are_explained(tmp_path):
    with pytest.raises(InputError, match="does not exist"), write_atomically(tmp_path / "a" / "b"):
        pass
    (tmp_path / "s").write_bytes(b"a\n\xe9")
    with pytest.raises(InputError, match=":2:1: the file is not UTF-8"):
        read_text(tmp_path / "s")
