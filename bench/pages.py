"""The sets of pages, each written into a folder of its own."""

import gzip
import json
from pathlib import Path

from backports.zstd import tarfile

SMALL_PAGES = 70


def write_corpus(corpus: Path, folder: Path) -> None:
    """The real product pages, inflated."""
    found = list((corpus / "product-pages/pages").glob("*.html.gz"))
    if not found:
        raise SystemExit(
            f"{corpus} has no product-pages/pages: check PRICETRAIL_CORPUS"
        )
    for path in found:
        (folder / path.stem).write_bytes(gzip.decompress(path.read_bytes()))


def write_shops(corpus: Path, folder: Path) -> None:
    """The pages of two whole shops, which a dictionary is made for."""
    for path in (corpus / "whole-shops").glob("*.tar.zst"):
        with tarfile.open(path) as shop:
            for member in shop:
                if ".htm" in member.name and (page := shop.extractfile(member)):
                    name = f"{path.name.split('.')[0]}-{Path(member.name).name}"
                    (folder / name).write_bytes(page.read())


def write_small(folder: Path) -> None:
    """Pages of about 10 KB, on which the cost of starting on a page shows."""
    for number in range(SMALL_PAGES):
        (folder / f"{number}.html").write_text(small_page(number), encoding="utf-8")


def small_page(number: int) -> str:
    name, price = f"Trail jacket {number}", f"{80 + number}.90"
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR"}
    product = {"@type": "Product", "name": name, "sku": f"J{number}", "offers": offer}
    links = "".join(
        f'<li class="menu-item"><a href="/category/{n}">Category {n}</a></li>\n'
        for n in range(50)
    )
    description = "<p>Light, <b>windproof</b> and easy to pack &amp; wash.</p>\n" * 35
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<title>{name}</title>
<link rel="canonical" href="https://shop.example/jackets/{number}">
<meta property="og:title" content="{name}">
<script type="application/ld+json">{json.dumps(product)}</script>
</head>
<body>
<nav><ul>{links}</ul></nav>
<main>
<h1>{name}</h1>
<div class="price"><span itemprop="price">€{price}</span></div>
<section class="description">{description}</section>
</main>
<footer><ul>{links}</ul></footer>
</body>
</html>
"""
