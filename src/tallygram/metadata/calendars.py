"""The names of months and weekdays in the commoner European languages."""

import polars as pl

_MONTHS = (
    "january januar jänner janvier janv enero ene gennaio gen janeiro januari jan",
    "february februar février févr fév febrero febbraio fevereiro fev februari feb",
    "march märz mär mrz mars marzo março maart mrt marts mar",
    "april avril avr abril abr aprile apr",
    "may mai mayo maggio mag maio mei maj",
    "june juni juin junio giugno giu junho jun",
    "july juli juillet juil julio luglio lug julho jul",
    "august août agosto ago augustus augusti aug",
    "september septembre septiembre settembre setembro set sept sep",
    "october oktober octobre octubre ottobre ott outubro out okt oct",
    "november novembre noviembre novembro nov",
    "december dezember décembre déc diciembre dicembre dic dezembro desember dez dec",
)
_WEEKDAYS = (
    "monday montag lundi lunes lunedì maandag mon",
    "tuesday dienstag mardi martes martedì dinsdag tues tue",
    "wednesday mittwoch mercredi miércoles mercoledì woensdag wed",
    "thursday donnerstag jeudi jueves giovedì donderdag thurs thu",
    "friday freitag vendredi viernes venerdì vrijdag fri",
    "saturday samstag samedi sábado sabato zaterdag sat",
    "sunday sonntag dimanche domingo domenica zondag sun",
)
MONTHS, WEEKDAYS = (
    {name: number for number, names in enumerate(table, 1) for name in names.split()} for table in (_MONTHS, _WEEKDAYS)
)


def numbered(names: pl.Series, calendar: dict[str, int]) -> pl.Series:
    """Each name's place in `MONTHS` or `WEEKDAYS`, or null."""
    return names.str.to_lowercase().str.strip_suffix(".").replace_strict(calendar, default=None, return_dtype=pl.Int64)
