"""The measurements. Each case gives rows of the table."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import commands
from measure import CORES, Cost, per_page, run
from peers import SELECTORS
from setting import HERE, Setting, captures

SITES = 1500
# Enough for each site to try a dictionary.
PAGES_PER_SITE = 6
LATENCY_RUNS = 21
COMPRESSIONS = ["gzip", "dictionary"]

# Fetching a page costs several times as much as parsing it, so fewer will do.
FETCHED_SHARE = 3


@dataclass(frozen=True)
class Row:
    task: str
    ours: str
    peer: str = ""
    ratio: str = ""


def versus(task: str, ours: Cost, name: str, theirs: Cost) -> Row:
    ratio = f"{theirs.cpu_ms / ours.cpu_ms:.1f}x"
    return Row(task, f"{ours.cpu_ms:.3f} ms", f"{name} {theirs.cpu_ms:.3f} ms", ratio)


def against_peers(
    setting: Setting, task: str, options: list[str], peers: list[str]
) -> Iterator[Row]:
    def peer(name: str, count: int) -> Cost:
        return setting.peer(name, setting.files(count), setting.pages)

    ours, *others = per_page(
        setting.count,
        [
            lambda count: setting.extract(*options, count=count),
            *(partial(peer, name) for name in peers),
        ],
    )
    for name, theirs in zip(peers, others, strict=True):
        yield versus(task, ours, name, theirs)


def extract(setting: Setting) -> Iterator[Row]:
    options = ["--selectors", str(SELECTORS)]
    peers = ["frostwork", "selectolax", "parsel"]
    return against_peers(setting, "`extract`, six selectors", options, peers)


def auto(setting: Setting) -> Iterator[Row]:
    return against_peers(setting, "`extract`, automatic", [], ["extruct"])


def latency(setting: Setting) -> Iterator[Row]:
    waits = [setting.extract(count=1).wall_ms for _ in range(LATENCY_RUNS)]
    yield Row("`extract` of one page, whole process", f"{median(waits):.0f} ms elapsed")


def replay(setting: Setting) -> Iterator[Row]:
    with setting.shops(1) as (shop,), ExitStack() as stack:
        archives: dict[tuple[str, int], Path] = {}
        for compression in COMPRESSIONS:
            for count in (1, setting.count):
                sitemaps = [f"{shop}/{count}/gzip/sitemap.xml"]
                made = setting.workspace(sitemaps, compression=compression)
                archives[compression, count] = stack.enter_context(made)
                setting.collect(archives[compression, count], count, len(CORES))

        def ours(command: str, compression: str, cores: int, count: int) -> Cost:
            archive = archives[compression, count]
            return run([setting.binary, command, "--json"], archive, cores, lines=1)

        def loop(count: int) -> Cost:
            archive = archives["gzip", count]
            return setting.peer("archive-loop", captures(archive), archive)

        for command in ["reparse", "audit"]:
            on_one = [partial(ours, command, kind, 1) for kind in COMPRESSIONS]
            on_two = partial(ours, command, "gzip", 2)
            *ones, two, theirs = per_page(setting.count, [*on_one, on_two, loop])
            for kind, one in zip(COMPRESSIONS, ones, strict=True):
                yield versus(f"`{command}`, {kind}", one, "Python loop", theirs)
            if len(CORES) > 1:
                speed = f"{ones[0].wall_ms / two.wall_ms:.2f} times as fast"
                yield Row(f"`{command}` on two cores", f"{speed}, {two.peak_mb:.0f} MB")


def collect(setting: Setting) -> Iterator[Row]:
    with setting.shops(1) as (shop,):

        def ours(sent: str, compression: str, count: int) -> Cost:
            sitemaps = [f"{shop}/{count}/{sent}/sitemap.xml"]
            with setting.workspace(sitemaps, compression=compression) as workspace:
                return setting.collect(workspace, count)

        def scrapy(sent: str, count: int) -> Cost:
            sitemap = f"{shop}/{count}/{sent}/sitemap.xml"
            with setting.folder() as folder:
                return run(
                    [sys.executable, HERE / "spider.py", sitemap, "."],
                    folder,
                    lines=count,
                )

        for sent, how in [("gzip", "gzipped"), ("plain", "uncompressed")]:
            contenders = [partial(ours, sent, kind) for kind in COMPRESSIONS]
            *we, they = per_page(
                setting.count // FETCHED_SHARE, [*contenders, partial(scrapy, sent)]
            )
            for kind, cost in zip(COMPRESSIONS, we, strict=True):
                yield versus(f"`run`, pages sent {how}, {kind}", cost, "Scrapy", they)


def sites(setting: Setting) -> Iterator[Row]:
    with setting.shops(SITES) as shops:
        sitemaps = [f"{shop}/{PAGES_PER_SITE}/gzip/sitemap.xml" for shop in shops]
        for kind in COMPRESSIONS:
            with setting.workspace(sitemaps, False, kind) as workspace:
                cost = setting.collect(workspace, SITES * PAGES_PER_SITE, len(CORES))
            yield Row(f"`run` of {SITES:,} sites, {kind}", f"{cost.peak_mb:.0f} MB")


def everyday(setting: Setting) -> Iterator[Row]:
    usual = setting.count // FETCHED_SHARE
    sizes = [list(commands.costs(setting, pages)) for pages in (usual, 10 * usual)]
    for (name, small), (_, large) in zip(*sizes, strict=True):
        shown = (f"{c.cpu_ms:,.0f} ms, {c.peak_mb:.0f} MB" for c in (small, large))
        yield Row(f"`{name}`, {usual:,} and {10 * usual:,} pages", "; ".join(shown))


CASES: dict[str, Callable[[Setting], Iterator[Row]]] = {
    "extract": extract,
    "auto": auto,
    "latency": latency,
    "replay": replay,
    "run": collect,
    "sites": sites,
    "commands": everyday,
}
