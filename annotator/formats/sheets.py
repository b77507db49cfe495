"""The rows of a workbook's sheets, as text."""

import datetime
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

from .common import FormatError, quoted
from .delimited import Rows
from .reading import Reading
from .zips import open_zip

MOST_ROWS = 1_048_576  # in a sheet, by Excel's rules


@contextmanager
def opened(reading: Reading) -> Iterator[dict[str, Rows]]:
    """By title, the sheets that were asked for, or else all visible ones."""
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and the like
    with reading.file.open() as content:
        open_zip(content, reading.file.size)
        try:
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        except Exception as error:  # it passes on whatever its parsers raise
            raise _damaged(error) from None
        with closing(book):
            titles = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
            if wanted := reading.options.sheet:
                titles = _asked_for(wanted, titles, [sheet.title for sheet in book.worksheets])
            else:
                reading.notes["Hidden sheets, left out"] += len(book.worksheets) - len(titles)
            yield {title: _sheet_rows(book[title]) for title in titles}


def _asked_for(wanted: str, visible: list[str], titles: list[str]) -> list[str]:
    known = {str(number): title for number, title in enumerate(visible, 1)}
    known |= {title.strip().lower(): title for title in titles}
    # A title may hold a comma.
    names = [wanted] if wanted.strip().lower() in known else wanted.replace("，", ",").split(",")
    for name in names:
        if name.strip().lower() not in known:
            raise FormatError(f"there is no sheet {quoted(name)}, only {quoted(visible)}.")
    return [known[name.strip().lower()] for name in names]


def _damaged(error: Exception) -> FormatError:
    return FormatError(f"the workbook is damaged ({type(error).__name__}).")


def _sheet_rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # many programs declare them wrongly
    try:
        for number, row in enumerate(islice(sheet.iter_rows(values_only=True), MOST_ROWS), 1):
            yield number, list(map(_shown, row))
    except Exception as error:
        raise _damaged(error) from None


def _shown(value: object) -> str:
    if isinstance(value, str) and "_x" in value:  # _x000D_ stands for a UTF-16 unit
        from openpyxl.utils.escape import unescape

        return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
