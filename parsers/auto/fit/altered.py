"""Real pages as a shop with less to go by would send them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from corpus import Example

MARKUP = re.compile(
    rb"itemscope|itemprop|typeof|og:price|og:type|product:|data-product|twitter:"
)
SCRIPT = re.compile(rb"<script\b.*?</script>", re.DOTALL | re.IGNORECASE)
NAMES = re.compile(rb"\s(class|id|data-[\w-]+)=")


def versions(example: Example) -> Iterator[Example]:
    """The page as it is, without its markup, and without its classes too."""
    yield example
    if example.is_real:
        plain = MARKUP.sub(b"x", SCRIPT.sub(b"", example.body))
        yield replace(example, body=plain, version="no markup")
        yield replace(example, body=NAMES.sub(b" x=", plain), version="no classes")
