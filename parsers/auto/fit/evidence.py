"""Asks the engine what it sees on each page."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from corpus import Example

Signs = dict[str, int]


@dataclass(frozen=True)
class Seen:
    """An example with the signs of the page, and of each candidate for its price."""

    example: Example
    page: Signs
    prices: list[tuple[Decimal, Signs]]


def gather(
    examples: list[Example], command: list[str]
) -> tuple[dict[str, str], list[Seen]]:
    """Each sign's leaning, and what `command`, the `grounds` example, sees on each page."""
    with tempfile.TemporaryDirectory() as folder:
        asked = []
        for number, example in enumerate(examples):
            path = Path(folder) / str(number)
            path.write_bytes(example.body)
            asked.append(json.dumps({"path": str(path), "url": example.url}))
        lines = "\n".join(asked).encode()
        done = subprocess.run(command, input=lines, stdout=subprocess.PIPE, check=True)
    leanings, *answers = map(json.loads, done.stdout.splitlines())
    seen = [
        Seen(
            example,
            answer["page"],
            [(Decimal(a), signs) for a, signs in answer["prices"]],
        )
        for example, answer in zip(examples, answers, strict=True)
    ]
    return dict(leanings), seen
