# /// script
# requires-python = ">=3.11"
# dependencies = ["babel==2.18.0"]
# ///
"""Writes src/cldr/*.rs from the CLDR data in Babel. Run it with `uv run generate_cldr.py`.

Only what reading needs is kept, as sorted constant tables that cost nothing to start.
"""

import json
import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from babel import Locale, localedata, numbers, units
from babel.core import get_cldr_version, get_global

# The languages whose month and unit names are read. A month's languages are a 64-bit set.
LANGUAGES = [
    "bg", "ca", "cs", "da", "de", "el", "en", "es", "et", "fi", "fr", "hr", "hu", "id", "is", "it",
    "lt", "lv", "ms", "nb", "nl", "pl", "pt", "ro", "ru", "sk", "sl", "sq", "sr", "sv", "tr", "uk",
]  # fmt: skip
# Letters that Unicode does not decompose, but that people type without their stroke.
PLAIN = dict(zip("łøđðıςё", "loddiσе", strict=True))
FOLDED_RANGES = (range(0xC0, 0x250), range(0x370, 0x400), range(0x1E00, 0x1F00))
# Currencies withdrawn before this are too old to be on a page that is worth reading.
WITHDRAWN_SINCE = date(2010, 1, 1)
ORDERS = {"dMy": "Dmy", "Mdy": "Mdy"}


def plain(letter: str) -> str:
    if any(ord(letter) in block for block in FOLDED_RANGES):
        letter = unicodedata.normalize("NFD", letter)[0]
    return PLAIN.get(letter, letter)


def fold(text: str) -> str:
    """As `Words::of` folds text."""
    return "".join(map(plain, text.lower())).replace("\u0307", "").strip(". ")


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def table(doc: str, name: str, kind: str, rows: Iterable[str]) -> str:
    # Lines break between rows, never inside one.
    items = " ".join(row.replace(" ", "\0") + "," for row in rows)
    lines = textwrap.wrap(items, 96, break_on_hyphens=False, break_long_words=False)
    body = "".join(f"    {line}\n" for line in lines).replace("\0", " ")
    return f"/// {doc}\n#[rustfmt::skip]\npub(crate) static {name}: &[{kind}] = &[\n{body}];\n"


def letters() -> list[str]:
    every = {chr(code) for block in FOLDED_RANGES for code in block} | set(PLAIN)
    rows = (
        f"('{c}', '{plain(c)}')" for c in sorted(every) if c.islower() and plain(c) != c
    )
    return [
        table(
            "Lower-case letters, and each without marks.", "PLAIN", "(char, char)", rows
        )
    ]


def conventions(locale: Locale) -> str:
    separator = "," if numbers.get_decimal_symbol(locale) == "," else "."
    pattern = locale.date_formats["short"].pattern
    order = ORDERS.get("".join(sorted("dMy", key=pattern.find)), "Ymd")
    return f"'{separator}', {order}"


def all_locales() -> list[Locale]:
    parsed = (Locale.parse(name) for name in sorted(localedata.locale_identifiers()))
    usual = (
        each for each in parsed if each.script in (None, "Cyrl", "Hans", "Hant", "Latn")
    )
    return [each for each in usual if len(each.language) == 2 and not each.variant]


def locales() -> list[str]:
    found = {
        each.language: conventions(each)
        for each in all_locales()
        if "_" not in str(each)
    }
    # CLDR's plain English is American, which is the exception among its regions.
    found["en"] = conventions(Locale("en", "001"))
    likely = get_global("likely_subtags")
    homes = sorted(
        (tag, likely[tag][-2:]) for tag in found if likely.get(tag, "0")[-1].isalpha()
    )
    for each in all_locales():
        if len(each.territory or "") == 2 and conventions(each) != found[each.language]:
            found[f"{each.language}-{each.territory}"] = conventions(each)
    return [
        "use crate::locale::DateOrder::{self, Dmy, Mdy, Ymd};\n",
        table(
            "Decimal separator and date order: of each language, and of regions that differ.",
            "CONVENTIONS",
            "(&str, char, DateOrder)",
            (f"({quote(tag)}, {found[tag]})" for tag in sorted(found)),
        ),
        table(
            "The likeliest region of each language.",
            "HOMES",
            "(&str, &str)",
            (f"({quote(language)}, {quote(region)})" for language, region in homes),
        ),
    ]


def currencies() -> list[str]:
    codes: set[str] = set()
    tender: dict[str, str] = {}
    for region, history in get_global("territory_currencies").items():
        for code, _start, end, is_tender in history:
            if is_tender and (end is None or date(*end) >= WITHDRAWN_SINCE):
                codes.add(code)
            if is_tender and end is None:
                tender[region] = code
    signs: dict[str, set[str]] = defaultdict(set)
    for locale in all_locales():
        own = tender.get(locale.territory or "")
        for code in codes if str(locale) == "en" else [own] if own else []:
            sign = locale.currency_symbols.get(code, code)
            sign = "".join(c for c in sign if unicodedata.category(c) != "Cf").rstrip(
                "."
            )
            if sign and sign not in codes and not any(c.isspace() for c in sign):
                signs[sign].add(code)
    return [
        table(
            "ISO 4217 codes, and the digits of their minor units.",
            "CODES",
            "(&str, u8)",
            (
                f"({quote(code)}, {numbers.get_currency_precision(code)})"
                for code in sorted(codes)
            ),
        ),
        table(
            "The currency of each region.",
            "TENDER",
            "(&str, &str)",
            (
                f"({quote(region)}, {quote(tender[region])})"
                for region in sorted(tender)
            ),
        ),
        table(
            "Signs, and the currencies that each can stand for.",
            "SIGNS",
            "(&str, &str)",
            (
                f"({quote(s)}, {quote(' '.join(sorted(signs[s])))})"
                for s in sorted(signs)
            ),
        ),
    ]


def unit_names(unit: str, constant: str) -> str:
    names = {
        fold(
            units.format_unit(count, unit, "long", locale=language).lstrip(
                "0123456789 \xa0"
            )
        )
        for language in LANGUAGES
        for count in (1, 2, 3, 5, 11, 21)
    }
    listed = ", ".join(sorted(name for name in names if name.isalpha()))
    body = textwrap.fill(listed, 100, initial_indent="    ", subsequent_indent="    ")
    return (
        f"/// Every plural form of `{unit}`.\npub(crate) static {constant}: Phrases = "
        f'Phrases::new(\n    "\n{body}",\n);\n'
    )


def calendar_names(kind: str) -> list[str]:
    """The rows for Babel's `months` or `days`."""
    names: dict[tuple[str, int], int] = defaultdict(int)
    for locale in all_locales():
        if locale.language not in LANGUAGES:
            continue
        # Babel resolves aliases inside data that locales share, so each must start afresh.
        localedata._cache.clear()
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in getattr(locale, kind)[context][width].items():
                    if fold(name).isalpha():
                        bit = 1 << LANGUAGES.index(locale.language)
                        names[fold(name), number] |= bit
    return [f"({quote(name)}, {n}, {names[name, n]:#x})" for name, n in sorted(names)]


def calendar() -> list[str]:
    return [
        "use crate::Phrases;\n",
        table("The languages of `MONTHS`.", "LANGUAGES", "&str", map(quote, LANGUAGES)),
        table(
            "Folded month names, their numbers, and a bit for each language that has them.",
            "MONTHS",
            "(&str, i8, u64)",
            calendar_names("months"),
        ),
        table(
            "The same for the days of the week, where Monday is 0.",
            "WEEKDAYS",
            "(&str, i8, u64)",
            calendar_names("days"),
        ),
        unit_names("duration-day", "DAYS"),
        unit_names("duration-night", "NIGHTS"),
        unit_names("duration-week", "WEEKS"),
    ]


def main() -> None:
    head = f"// Written by generate_cldr.py from Unicode CLDR {get_cldr_version()}. Do not edit.\n"
    for part in (calendar, currencies, letters, locales):
        path = Path(__file__).parent / "src" / "cldr" / f"{part.__name__}.rs"
        path.write_text("\n".join([head, *part()]), encoding="utf-8")


if __name__ == "__main__":
    main()
