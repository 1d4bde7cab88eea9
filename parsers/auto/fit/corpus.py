"""The labelled pages, and which of them are held out."""

import gzip
import io
import json
import re
import subprocess
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

THEMES = Path(__file__).parent.parent / "tests" / "auto" / "themes"
# The labels of prices in pesos take a thousands separator for a decimal point.
IN_PESOS = re.compile(r"\.(cl|ar)$|puntoticket")


@dataclass(frozen=True)
class Example:
    """One page with what is right for it."""

    collection: str
    name: str
    url: str
    body: bytes
    # The accepted prices. A product that shows none has none.
    prices: tuple[Decimal, ...] = ()
    is_product: bool = True
    # Whether nothing tells which of the prices is meant, so that it is right to give neither.
    is_doubtful: bool = False
    version: str = "as sent"

    @property
    def is_real(self) -> bool:
        return self.collection not in ("themes", "composed")

    @property
    def shop(self) -> str:
        """`example` for both `shop.example.co.uk` and `example.de`."""
        parts = (urlsplit(self.url).hostname or "").split(".")[:-1]
        return next(
            part for part in reversed(parts) if part not in ("co", "com", "org")
        )

    @property
    def is_held_out(self) -> bool:
        """A third of the shops, by the same FNV-1a hash as in tests/auto/corpus.

        Zyte's pages shaped the signs before there was a split, so none of them is held out.
        """
        digest = 0xCBF29CE484222325
        for byte in self.shop.encode():
            digest = (digest ^ byte) * 0x100000001B3 % 2**64
        return (
            self.is_real
            and self.collection != "product-pages"
            and (digest >> 32) % 3 == 0
        )


def examples(corpus: Path) -> list[Example]:
    """Every page of the corpus, and the project's own."""
    return [
        *product_pages(corpus / "product-pages"),
        *listed_pages(corpus / "shop-pages"),
        *listed_pages(corpus / "not-products"),
        *whole_shop(corpus / "whole-shops" / "amazon.tar.zst"),
        *whole_shop(corpus / "whole-shops" / "buy.tar.zst"),
        *themes(),
    ]


def product_pages(folder: Path) -> Iterator[Example]:
    for name, label in json.loads((folder / "labels.json").read_text()).items():
        body = gzip.decompress((folder / "pages" / f"{name}.html.gz").read_bytes())
        prices = [Decimal(price) for price in label.get("price") or []]
        if IN_PESOS.search(urlsplit(label["url"]).hostname or ""):
            prices = [price * 1000 if price < 100 else price for price in prices]
        yield Example(folder.name, name, label["url"], body, tuple(prices))


def listed_pages(folder: Path) -> Iterator[Example]:
    for line in (folder / "labels.jsonl").read_text().splitlines():
        label = json.loads(line)
        body = gzip.decompress((folder / "pages" / label["file"]).read_bytes())
        prices = tuple(Decimal(price) for price in label.get("price", []))
        yield Example(
            folder.name, label["file"], label["url"], body, prices, "price" in label
        )


def whole_shop(archive: Path) -> Iterator[Example]:
    shop = archive.name.split(".")[0]
    unpacked = subprocess.run(
        ["zstd", "-dc", archive], capture_output=True, check=True
    ).stdout
    with tarfile.open(fileobj=io.BytesIO(unpacked)) as tar:
        files = {
            Path(each.name).name: f.read()
            for each in tar
            if (f := tar.extractfile(each))
        }
    for name, prices in json.loads(files["prices.json"]).items():
        url = f"https://www.{shop}.com/{name}"
        yield Example(
            "whole-shops", name, url, files[name], tuple(map(Decimal, prices))
        )


def themes() -> Iterator[Example]:
    frame = (THEMES / "frame.html").read_text()
    for file in sorted(THEMES.glob("*.html")):
        for case in file.read_text().split("<!-- case: ")[1:]:
            heading, html = case.split(" -->", 1)
            name, expected = heading.split(" = ")
            price = expected.split()[0]
            body = frame.replace("<!-- page -->", html).encode()
            prices = () if price == "-" else (Decimal(price),)
            yield Example(
                "themes", name, "https://shop.example/products/wool-cap", body, prices
            )
