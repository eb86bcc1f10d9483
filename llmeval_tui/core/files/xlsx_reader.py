"""The records of a workbook's sheet, with every cell as text."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from llmeval_tui.core.files.disk import unreadable
from llmeval_tui.core.files.header import SAMPLED_RECORDS, Record, find_header, matches
from llmeval_tui.core.files.text_stream import ROW_TOO_LARGE, too_large
from llmeval_tui.core.model.errors import Diagnostic, InputError, SuiteError
from llmeval_tui.core.model.wording import listed, quoted, suggest

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_ERROR_CELL = re.compile(rb"""( t=["'])e(?=["'][^<>]*>\s*<(?:\w+:)?[fv]\b)""")


def xlsx_records(path: Path, sheet: str | None, expected: Collection[str]) -> Iterator[Record]:
    """Those that are not blank."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(_with_errors_as_text(path)) as book:
            sheets = _shown_sheets(book) if sheet is None else [_named_sheet(path, book, sheet)]
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise InputError(
            f"cannot read {path}: it is damaged, has a password, has a stray cell far from the "
            "table or is no workbook. Save the table again as .xlsx."
        ) from None
    if len(sheets) > 1:
        sheets = [each for each in sheets if _has_header(path, each, expected)] or sheets
    if len(sheets) > 1:
        names = listed(each.name for each in sheets)
        raise InputError(f'{path} has several sheets with data. Set "sheet" to one of: {names}.')
    if sheets:
        yield from _records(path, sheets[0])


def _with_errors_as_text(path: Path) -> io.BytesIO:
    """The workbook with cells such as `#N/A` marked as text: calamine would give them as empty."""
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as book, zipfile.ZipFile(copy, "w") as changed:
        for name in set(book.namelist()):
            if name.lower().endswith((".xml", ".rels")):
                changed.writestr(name, _ERROR_CELL.sub(rb"\1str", book.read(name)))
    copy.seek(0)
    return copy


def _records(path: Path, sheet: "CalamineSheet") -> Iterator[Record]:
    for line, values in enumerate(sheet.iter_rows() if sheet.height else (), start=1):
        cells = [_text(value) for value in values]
        text = "".join(cells)
        if too_large(text):
            raise SuiteError([Diagnostic(str(path), line, 1, ROW_TOO_LARGE)])
        if text.strip():
            yield Record(line, cells)


def _named_sheet(path: Path, book: "CalamineWorkbook", wanted: str) -> "CalamineSheet":
    for name in book.sheet_names:
        if name.strip().casefold() == wanted.strip().casefold():
            return book.get_sheet_by_name(name, load_merged_cells=False)
    hint = suggest(wanted, book.sheet_names, "sheets")
    raise InputError(f"{path} has no sheet {quoted(wanted)}. {hint}")


def _shown_sheets(book: "CalamineWorkbook") -> list["CalamineSheet"]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    shown = (
        book.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    )
    return [sheet for sheet in shown if sheet.height]


def _has_header(path: Path, sheet: "CalamineSheet", expected: Collection[str]) -> bool:
    sample = list(islice(_records(path, sheet), SAMPLED_RECORDS))
    return bool(sample) and matches(sample[find_header(sample, expected)], expected) > 0


def _text(value: object) -> str:
    """As a spreadsheet shows it without formatting, which is to 15 digits. Dates are ISO 8601."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)
