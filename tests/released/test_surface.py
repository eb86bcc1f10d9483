"""Python names, commands, flags and suite fields. The released reports pin the JSON fields."""

from pathlib import Path

from scripts.surface import surface

PINNED = set(Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines())


def test_nothing_public_is_gone():
    assert PINNED - set(surface()) == set()


def test_nothing_became_public_unnoticed():
    assert set(surface()) - PINNED == set(), "If it is meant to be, run scripts/surface.py."
