"""Small pages put together at random, whose right answers follow from how they are made.

Real pages seldom have stale markup, a member's price or a price before tax, so by themselves they
would leave those signs with no weight. These pages are model-written.
"""

import json
import random
from collections.abc import Iterator
from decimal import Decimal

from corpus import Example

# In these, {now} is the price, {was} a higher one, {near} a slightly lower one, {net} the price
# before tax and {small} a fraction of it. {c} is an optional class.
PRICES = [
    "<p{c}>{now}</p>",
    "<div><b{c}>{now}</b></div>",
    "<p>Price: {now}</p>",
    "<p{c}>{now} incl. VAT plus shipping</p>",
    "<p{c}>From {now} per person</p>",
    "<p{c}><s>{was}</s> {now}</p>",
    "<p><b{c}>{now}</b> <del>{was}</del></p>",
    "<p>Was {was}</p><p>Now {now}</p>",
    "<p class=regular-price>{was}</p><p class=special-price>{now}</p>",
    "<p class=old-price>{was}</p><p{c}>{now}</p>",
    "<p>RRP {was}</p><p{c}>{now}</p>",
    "<p{c}>{was}</p><p{c}>{now}</p>",
    "<p{c}>{was}</p><p>Reduced</p><p{c}>{now}</p>",
    "<p><span>Regular price</span> <b class=regular-price>{now}</b></p>",
    "<p style='font-size: 28px'>{now}</p>",
]
# Amounts that say what they are, wherever they stand.
LABELLED = [
    "<p{c}>Club price: {near}</p>",
    "<p{c}>{near} with coupon</p>",
    "<p>Subscribe and save</p><p{c}>{near}</p>",
    "<p{c}>{net} ex VAT</p>",
    "<p class=price-excl-tax>{net}</p>",
    "<p{c}>{small} per kg</p>",
    "<p class=unit-price>{small}</p>",
    "<p{c}>{small} / month</p>",
    "<p>Pay in 4 payments of {small}</p>",
    "<p{c}>Deposit {small}</p>",
    "<p{c}>Lowest price in the last 30 days: {near}</p>",
    "<p{c}>Save {small}</p>",
    "<p{c}>Shipping {small}</p>",
    "<p>Free delivery over {was}</p>",
    "<p{c}>Subtotal {was}</p>",
    "<p{c}>Total {was} for 2 adults</p>",
    "<p class=shipping-price>{small}</p>",
    "<p{c} hidden>{near}</p>",
    "<div class=modal><p{c}>{near}</p></div>",
]
# Amounts that only their place after the price gives away.
FOLLOWING = [
    "<p><span>Matching gloves</span> <span{c}>{part}</span></p>",
    "<div><p>Care kit</p><p{c}>{small}</p></div>",
    "<div><p>Delivery</p><p{c}>{small}</p></div>",
    "<div><p>You save</p><p{c}>{part}</p></div>",
    "<div><p>Courier<p>{small}</div><div><p>Next day<p>{part}</div>",
    "<label><input type=checkbox> Engraving <span{c}>{small}</span></label>",
    "<p>Outlet stock: <a href=/outlet>from {near}</a></p>",
    "<p>Customers who spend as little as {was} in a year get early access to sales.</p>",
    "<table><tr><th>Quantity<th>Each<tr><td>5+<td{c}>{near}<tr><td>20+<td{c}>{net}</table>",
]
# The only amount on a page, though its label is not that of a price.
ONLY = [
    "<p class=price>{now} per metre</p>",
    "<p class=price>{now} + VAT</p>",
    "<div><p>Fast shipping</p><p class=price>{now}</p></div>",
    "<p><span>Express delivery</span> <span class=price>{now}</span></p>",
]
FILLER = ["<p>Warm and light</p>", "<p>4.6 stars</p>", "<p>Made in Portugal</p>"]
HEADER = "<div><p>Free returns</p><a href=/cart{c}>{small}</a></div>"
CART = "<button>Add to cart</button>"
PARAGRAPH = (
    "<p>" + "The weather turned and we walked on towards the coast. " * 4 + "</p>"
)
PATHS = ["/products/fleece", "/fleece", "/shop/fleece.html"]


class Composer:
    """Makes one page."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.seed = seed
        cents = self.random.choice([Decimal("0.95"), Decimal("0.50"), Decimal(0)])
        self.now = self.random.randrange(30, 400) + cents
        shares = {
            "was": "1.4",
            "near": "0.9",
            "net": "0.8333",
            "part": "0.55",
            "small": "0.17",
        }
        self.amounts = {"now": self.now} | {
            name: (self.now * Decimal(share)).quantize(cents)
            for name, share in shares.items()
        }

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def some(self, pieces: list[str], most: int) -> str:
        return "".join(self.random.sample(pieces, self.random.randint(0, most)))

    def filler(self, most: int) -> str:
        return "".join(self.random.choices(FILLER, k=self.random.randint(0, most)))

    def markup(self, name: str) -> str:
        offer = {"@type": "Offer", "price": str(self.amounts[name])}
        product = {"@type": "Product", "name": "Fleece", "offers": offer}
        return f'<script type="application/ld+json">{json.dumps(product)}</script>'

    def meta(self, name: str) -> str:
        return f'<meta property="product:price:amount" content="{self.amounts[name]}">'

    def tiles(self, count: int) -> str:
        tile = "<div><a href=/p{0}><img src={0}.jpg>Hat {0}</a><b class=price>€2{0}</b></div>"
        return f"<div>{''.join(map(tile.format, range(count)))}</div>"

    def example(
        self, head: str, body: str, *right: str, is_product: bool = True
    ) -> Example:
        texts = {name: f"€{amount}" for name, amount in self.amounts.items()}
        html = head + body.format(c=self.random.choice(["", " class=price"]), **texts)
        url = "https://shop.example" + self.random.choice(PATHS)
        prices = tuple(self.amounts[name] for name in right)
        name = str(self.seed)
        return Example(
            "composed", name, url, html.encode(), prices, is_product, len(right) > 1
        )

    def page(self, details: str) -> str:
        header = HEADER if self.chance(0.4) else ""
        cart = CART if self.chance(0.6) else ""
        tiles = self.tiles(self.random.choice([0, 0, 2, 4]))
        return f"{header}<main><h1>Fleece</h1><div>{details}{cart}</div></main>{tiles}"

    def with_other_amounts(self) -> Example:
        before = self.filler(8) + self.some(LABELLED, 1)
        after = self.filler(2) + self.some(LABELLED + FOLLOWING, 2)
        head = self.markup("now") if self.chance(0.3) else ""
        return self.example(
            head, self.page(before + self.random.choice(PRICES) + after), "now"
        )

    def with_only_amount(self) -> Example:
        return self.example("", self.page(self.random.choice(ONLY)) + CART, "now")

    def with_wrong_markup(self) -> Example:
        self.amounts["token"] = Decimal(1)
        stated, details = self.random.choice(
            [
                ("was", "<p{c}><s>{was}</s> {now}</p>"),
                ("was", "<p><del>{was}</del></p><p>Soft inside.</p><p>{now}</p>"),
                ("was", "<p{c}><b>{was}</b> <i>-29%</i> <b>{now}</b></p>"),
                ("was", "<p class=price>{now}</p>"),
                ("net", "<p{c}>{now} incl. VAT</p><p{c}>{net} excl. VAT</p>"),
                ("net", "<p{c}>{net} excl. VAT</p><p{c}>{now} incl. VAT</p>"),
                ("net", "<p class=price>{now}</p>"),
                ("near", "<p{c}>{now}</p><p{c}>Members: {near}</p>"),
                ("small", "<p class=price>{now}</p>"),
                ("token", "<p class=price>{now}</p>"),
            ]
        )
        return self.example(self.markup(stated), self.page(details), "now")

    def with_right_markup(self) -> Example:
        head = self.random.choice([self.markup("now"), self.meta("now")])
        details = self.random.choice(
            [
                self.some(LABELLED, 2),
                "<p>{now}</p><p>Repeat order</p><p class=price><s>{now}</s> {near}</p>",
                "<p class=price>{now}</p><p class=price>2</p>",
                "<p class=price>{now}</p><p>Use a voucher and get it for {near}</p>",
            ]
        )
        body = self.page(details) if self.chance(0.7) else ""
        return self.example(head, body, "now")

    def with_rival_sources(self) -> Example:
        head = self.markup("was") + self.meta("now")
        return self.example(head, self.page("<p{c}>{now}</p>"), "now")

    def doubtful(self) -> Example:
        head, details, right = self.random.choice(
            [
                (self.markup("was") + self.meta("now"), "", ("was", "now")),
                (
                    self.markup("was"),
                    "<span>{was}</span> <span>{now}</span>",
                    ("was", "now"),
                ),
                (self.markup("was"), "<p class=price>{small}</p>", ("was", "small")),
                ("", "<p>{now}</p>" + FILLER[0] * 5 + "<h3>{was}</h3>", ("now", "was")),
            ]
        )
        return self.example(head, self.page(details), *right)

    def without_price(self) -> Example:
        other = self.random.choice(
            ["", "<p>Shipping {small}</p>", "<p><s>{was}</s></p>"]
        )
        return self.example("", self.page(other + "<p>Sold out</p>").replace(CART, ""))

    def other_page(self) -> Example:
        prose = PARAGRAPH * self.random.randrange(4)
        body = self.random.choice(
            [
                "",
                "<h1>Our story</h1>" + prose,
                "<h1>Our story</h1><p>It began with {now} and a borrowed sewing machine.</p>",
                "<h1>Postage</h1><p>Delivery: {small}</p><p>Free over {now}</p>"
                + prose,
                "<h1>Hats</h1>" + self.tiles(self.random.randrange(3, 10)),
                "<h1>Hats</h1><p class=price>{small} - {now}</p>" + self.tiles(5),
            ]
        )
        return self.example("", body, is_product=False)


KINDS = {
    Composer.with_other_amounts: 900,
    Composer.with_only_amount: 40,
    Composer.with_wrong_markup: 120,
    Composer.with_right_markup: 120,
    Composer.with_rival_sources: 15,
    Composer.doubtful: 80,
    Composer.without_price: 40,
    Composer.other_page: 150,
}


def examples() -> Iterator[Example]:
    """The same pages each time."""
    kinds = (kind for kind, count in KINDS.items() for _ in range(count))
    return (kind(Composer(seed)) for seed, kind in enumerate(kinds))
