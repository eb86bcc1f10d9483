"""Two versions of an agent that reads a receipt. It knows only the pictures that draw.py makes."""

import json
import struct
import zlib
from pathlib import Path

from font import ACROSS, DOT, DOTS, DOWN


def first_total(text, case):
    """Takes SUBTOTAL for the total."""
    return _fields(case, lambda line: "TOTAL" in line)


def whole_word(text, case):
    return _fields(case, lambda line: line.startswith("TOTAL"))


def _fields(case, is_total):
    [path] = case["attachments"]
    shop, date, *rest = _lines(Path(path).read_bytes())
    total = next(filter(is_total, rest)).split()[-1]
    return json.dumps({"shop": shop, "date": date, "total": float(total)})


def _lines(png):
    width, height = struct.unpack(">II", png[16:24])
    pixels = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])

    def letter(left, top):
        dots = {
            (x, y)
            for x in range(3)
            for y in range(5)
            if pixels[(top + y) * DOT * (width + 1) + 1 + (left + x) * DOT] < 128
        }
        return min(DOTS, key=lambda name: len(DOTS[name] ^ dots))

    return [
        "".join(letter(left, top) for left in range(0, width // DOT, ACROSS)).strip()
        for top in range(DOWN, height // DOT - DOWN, DOWN)
    ]
