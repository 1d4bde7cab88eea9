"""What one would write in Python instead: `peers.py PEER FILE...` prints a line per file.

Each peer imports its library when it is chosen, so that none pays for another's.
"""

import gzip
import hashlib
import json
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path

Reader = Callable[[bytes], object]

SELECTORS = Path(__file__).with_name("selectors.toml")


def rules() -> list[tuple[str, str | None]]:
    """Each selector, and the attribute to read instead of the text."""
    page = tomllib.loads(SELECTORS.read_text())["page"]
    found = [page["name"], *page["extra"].values()]
    return [(rule["css"], rule.get("attr")) for rule in found]


def parsel_queries() -> list[str]:
    return [f"{css}::attr({a})" if a else f"{css} ::text" for css, a in rules()]


def with_lexbor() -> Reader:
    from selectolax.lexbor import LexborHTMLParser

    wanted = rules()

    def read(body: bytes) -> object:
        tree = LexborHTMLParser(body)
        nodes = ((tree.css_first(css), attr) for css, attr in wanted)
        return [n.attrs.get(attr) if attr else n.text() for n, attr in nodes if n]

    return read


def with_frostwork() -> Reader:
    from frostwork import Page

    schema = Page()
    for query in parsel_queries():
        schema.field(query, query)

    def read(body: bytes) -> object:
        return schema.extract(body, "utf-8").to_dict()

    return read


def with_parsel() -> Reader:
    from parsel import Selector

    queries = parsel_queries()

    def read(body: bytes) -> object:
        tree = Selector(body=body, type="html")
        return [tree.css(query).get() for query in queries]

    return read


def with_extruct() -> Reader:
    from extruct import extract

    # Only the three that carry offers. RDFa, one of its defaults, is far slower.
    syntaxes = ["json-ld", "microdata", "opengraph"]

    def read(body: bytes) -> object:
        found = extract(body, syntaxes=syntaxes, errors="ignore")
        return {syntax: len(items) for syntax, items in found.items()}

    return read


def with_archive_loop() -> Reader:
    parse = with_lexbor()

    def read(stored: bytes) -> object:
        body = gzip.decompress(stored)
        return [hashlib.sha256(body).hexdigest(), parse(body)]

    return read


PEERS = {
    "frostwork": with_frostwork,
    "selectolax": with_lexbor,
    "parsel": with_parsel,
    "extruct": with_extruct,
    "archive-loop": with_archive_loop,
}

if __name__ == "__main__":
    reader = PEERS[sys.argv[1]]()
    for name in sys.argv[2:]:
        with open(name, "rb") as file:
            print(json.dumps(reader(file.read())))
