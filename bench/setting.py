"""What the cases run in: the binary, the pages, shops and workspaces."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from measure import Cost, run
from peers import SELECTORS
from shop import CONCURRENCY

HERE = Path(__file__).parent

SETTINGS = f"""contact = "bench@example.com"

[fetch]
page_delay = "0s"
api_delay = "0s"
concurrency = {CONCURRENCY}

[storage]
"""

SITE = """start = ["{sitemap}"]
country = "DE"
locale = "en-GB"
currency = "EUR"
cadence = "weekly"

[legal]
status = "approved"
by = "bench@example.com"
on = 2025-01-01
"""


@dataclass(frozen=True)
class Setting:
    binary: Path
    scratch: Path
    pages: Path
    """The folder of one set of pages."""
    count: int
    """How many of them, with repeats, take long enough to time."""

    def files(self, count: int) -> list[str]:
        """That many names of pages, relative to their folder."""
        return list(
            islice(cycle(sorted(path.name for path in self.pages.iterdir())), count)
        )

    def extract(self, *options: str | Path, count: int) -> Cost:
        command = [self.binary, "extract", "--json", *options, *self.files(count)]
        # A parser that gave up at once would look fast.
        return run(command, self.pages, lines=count // 2, holding=b'"outcome":"offers"')

    def peer(self, name: str, files: list[str], folder: Path) -> Cost:
        command = [sys.executable, str(HERE / "peers.py"), name, *files]
        return run(command, folder, lines=len(files))

    @contextmanager
    def shops(self, count: int) -> Iterator[list[str]]:
        """The origins of that many shops that serve the pages."""
        command = [sys.executable, str(HERE / "shop.py"), str(self.pages), str(count)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                ports = server.stdout.readline().split() if server.stdout else []
                if not ports:
                    raise SystemExit("the loopback server did not start")
                yield [f"http://127.0.0.1:{port}" for port in ports]
            finally:
                server.terminate()

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            yield Path(name)

    @contextmanager
    def workspace(
        self, sitemaps: list[str], selectors: bool = True, compression: str = "gzip"
    ) -> Iterator[Path]:
        """A new workspace with a site for each sitemap."""
        with self.folder() as root:
            settings = f'{SETTINGS}compression = "{compression}"\n'
            (root / "pricetrail.toml").write_text(settings)
            (root / "sites").mkdir()
            for number, sitemap in enumerate(sitemaps):
                site = f"shop{number}"
                (root / f"sites/{site}.toml").write_text(SITE.format(sitemap=sitemap))
                if selectors:
                    (root / "parsers" / site).mkdir(parents=True)
                    shutil.copy(SELECTORS, root / "parsers" / site)
                    run([self.binary, "parser", "publish", site], root)
            yield root

    def collect(self, workspace: Path, pages: int, cores: int = 1) -> Cost:
        """Does `pricetrail run`, which must capture that many pages."""
        # The six selectors read texts and no price, for which a run asks for a person.
        cost = run([self.binary, "run", "--unattended"], workspace, cores)
        if (captured := len(captures(workspace))) != pages:
            raise SystemExit(f"`pricetrail run` captured {captured} of {pages} pages")
        return cost


def captures(workspace: Path) -> list[str]:
    """The paths of a workspace's captures, relative to it."""
    found = workspace.glob("data/archive/raw/*/*/*.gz")
    return [str(path.relative_to(workspace)) for path in found]
