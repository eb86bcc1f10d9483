"""Makes the receipts, all of imaginary shops, and receipts.csv: `python draw.py`."""

import csv
import random
import struct
import zlib
from pathlib import Path

from font import ACROSS, DOT, DOTS, DOWN

SHOPS = ("OAK BAKERY", "PIER CAFE", "HILL GROCER", "TOWN DELI")
GOODS = {"BREAD": 320, "COFFEE": 280, "APPLES": 415, "CHEESE": 690, "JUICE": 350, "SOUP": 540}
COLUMNS = 16


def priced(name, cents):
    return f"{name:<8}{cents / 100:6.2f}"


def png(lines):
    ink = {
        ((1 + column) * ACROSS + x, (1 + row) * DOWN + y)
        for row, line in enumerate(lines)
        for column, letter in enumerate(line)
        for x, y in DOTS[letter]
    }
    width, height = COLUMNS * ACROSS * DOT, (len(lines) + 2) * DOWN * DOT
    pixels = b"".join(
        bytes([0, *(40 if (x // DOT, y // DOT) in ink else 245 for x in range(width))])
        for y in range(height)
    )
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(pixels, 9), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def main():
    folder, chance = Path(__file__).parent, random.Random(1)
    rows = [("id", "scan", "shop", "date", "total")]
    for number in range(1, 13):
        shop, date = chance.choice(SHOPS), f"2026-03-{2 * number:02}"
        goods = chance.sample(sorted(GOODS.items()), 2)
        lines = [shop, date, *(priced(*each) for each in goods)]
        total = sum(cents for _, cents in goods)
        if number % 3:
            lines += [priced("SUBTOTAL", total), priced("TAX", total // 10)]
            total += total // 10
        scan = f"scans/{number:02}.png"
        (folder / scan).write_bytes(png([*lines, priced("TOTAL", total)]))
        rows.append((f"receipt-{number:02}", scan, shop, date, f"{total / 100:.2f}"))
    with (folder / "receipts.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
