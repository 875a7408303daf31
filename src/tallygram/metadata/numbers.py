"""Numbers as people spell them: 1234.5, 1,234.5 and 1.234,5."""

import polars as pl

from tallygram.core.progress import notice

_SPACES = " '\u2019\u00a0\u202f"
_WHOLE = r"^(?:0|-?[1-9][0-9]{0,17})(?:\.0)?$"
_EXPONENT = r"(?:[eE][+-][0-9]{1,3})?"
_WITH_POINT = rf"^-?(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[,{_SPACES}][0-9]{{3}})+)(?:\.[0-9]+)?{_EXPONENT}$"
_WITH_COMMA = rf"^-?(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[.{_SPACES}][0-9]{{3}})+)(?:,[0-9]+)?{_EXPONENT}$"
# Postcodes and long identifiers would not survive as numbers.
_CODE = r"^-?(?:0[0-9]|[0-9]{16})"
_UNIT = r"^[+$€£¥]\s?|\s?[$€£%]$"


def are_digits(cells: pl.Series) -> bool:
    """A quick look, which spares a column of years or ids the search for other spellings."""
    return cells.cast(pl.UInt64, strict=False).null_count() == cells.null_count()


def read_numbers(cells: pl.Series) -> pl.Series:
    """Each cell's number, or null. The decimal mark is the one that fits more cells, or else the point."""
    return _plainly(cells.str.replace_all(_UNIT, "")).cast(pl.Float64, strict=False)


def _plainly(cells: pl.Series) -> pl.Series:
    """Each number respelt with a decimal point and no grouping; null for a cell that is no number."""
    cells = cells.str.replace("\u2212", "-", literal=True)
    with_point, with_comma = cells.str.contains(_WITH_POINT), cells.str.contains(_WITH_COMMA)
    lead = int(with_comma.sum()) - int(with_point.sum())
    # Where both marks fit, 1.500 beside a plain 250 is fifteen hundred: nobody pads only some decimals with zeros.
    is_grouped = lead == 0 and all(cells.str.contains(sign).any() for sign in (r"\.[0-9]{2}0$", r"^[0-9]{1,3}$"))
    fits, grouping = (with_comma, ".") if lead > 0 or is_grouped else (with_point, ",")
    if lead == 0 and (fits | cells.is_null()).all() and cells.str.contains("[.,]").any():
        meaning = "1.234 is" if cells.str.contains(".", literal=True).any() else "1,234 is"
        size = "over a thousand" if meaning[1] == grouping else "a decimal"
        notice(f"In {cells.name!r}, a number such as {meaning} taken for {size}; if it is not, respell the column.")
    plain = cells.str.replace_all(f"[{grouping}{_SPACES}]", "").str.replace(",", ".", literal=True)
    return plain.set(~fits.fill_null(False), None)


def as_numbers(cells: pl.Series) -> pl.Series | None:
    """The column as numbers, if it holds nothing else and no two spellings would become one."""
    if cells.str.contains(_WHOLE).all():
        return cells.str.strip_suffix(".0").cast(pl.Int64)
    plain = _plainly(cells)
    # With nothing but 1,234 to go by, the comma may be either mark.
    if plain.null_count() > cells.null_count() or cells.str.contains(r"^-?[1-9]\d{0,2},\d{3}$").all():
        return None
    if plain.str.contains(_CODE).any():
        return None
    plain = plain.str.strip_suffix(".0")
    if plain.str.contains(_WHOLE).all():
        return plain.cast(pl.Int64)
    numbers = plain.cast(pl.Float64)
    # Versions or verses 1.1 and 1.10 must stay apart.
    return numbers if numbers.n_unique() == plain.n_unique() else None
