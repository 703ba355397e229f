"""The year in a date, however it is written."""

import re
import unicodedata
from datetime import date, timedelta
from functools import lru_cache

_MONTH_OR_SEASON = r"(?i:\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|spr|sum|fal|aut|win)[a-z]{0,6})"
# Alone, as the start of 20240131 or as in Jun2021, but not inside a patent number.
_YEAR = re.compile(
    rf"(?:(?<![A-Za-z\d])|{_MONTH_OR_SEASON})((?:1[6-9]|20)\d\d)(?=(?:[01]\d(?:[0-3]\d)?)?(?!\d))", re.ASCII
)
# What a spreadsheet makes of a year or a date that it formats as a number.
_THOUSANDS = re.compile(r"(?<=^[12])[,. '’](?=\d{3}(?:[.,]0+)?$)")
_DAY_NUMBER = re.compile(r"([1-5]\d{4})(?:[.,]\d+)?")
_EXPONENT = re.compile(r"(\d)(?:[.,](\d+))?[Ee]\+?0?(\d)")
_EXCEL_DAY_ZERO = date(1899, 12, 30)


@lru_cache(2**14)
def read_year(cell: str) -> str:
    """The first year in `cell`, or "" if it has none."""
    cell = unicodedata.normalize("NFKC", cell).strip()
    if number := _EXPONENT.fullmatch(cell):
        digits, length = number[1] + (number[2] or ""), int(number[3]) + 1
        # 2.02E+03 may be any of ten years, rounded.
        cell = digits.ljust(length, "0")[:length] if len(digits) >= 4 else ""
    if day := _DAY_NUMBER.fullmatch(cell):
        return str((_EXCEL_DAY_ZERO + timedelta(days=int(day[1]))).year)
    return year[1] if (year := _YEAR.search(_THOUSANDS.sub("", cell))) else ""


def is_unreadable_date(cell: str) -> bool:
    """Whether `cell` has figures but gives no year, as 01/02/21 does."""
    return not read_year(cell) and any(digit in cell for digit in "123456789")
