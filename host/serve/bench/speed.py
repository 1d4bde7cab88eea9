"""Times the dashboard on 10 million observations, and gives its peak memory. Linux only.

The workspace is the demo's, with its published views copied until they are that large, under new
ids and names. One imported period of 17,000 pages stands for a large site's evidence. It is built
once, with the Python that has dbt:

    python host/serve/bench/speed.py target/release/pricetrail FOLDER
"""

import argparse
import http.client
import json
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml

DBT = Path(__file__).resolve().parents[3] / "dbt"
sys.path.insert(0, str(DBT / "scripts"))
from publishing import connect, export

OBSERVATIONS = 10_000_000
# Each site becomes 20, and one copy in 500 gets five years of history.
SITES, LONG, TURNS = 20, 500, 32
PAGES = 17_000
BY_OFFER = ["offers", "history", "latest_changes", "departure_changes", "day_prices"]
BY_TRIP = ["lead_prices", "lead_curves", "day_costs"]
BY_ADVICE = ["recommendations", "recommendation_evidence", "advised_prices"]
BY_SITE = ["sites", "coverage", "runs", "releases", "attention", "markdown_weeks"]
# What a column becomes in each copy but the first, which keeps its evidence.
COPIED = {
    "site": f"site || '-' || copy % {SITES}",
    "name": "name || ' ' || md5(name || copy)[:7] || ' Edition ' || copy % 97",
    "seller": "seller || '-' || copy",
    "trip": "if(trip = '', '', md5(trip || copy))",
    "operator": "operator || ' ' || copy",
    "destination": "destination || ' ' || copy % 97",
    "sku": "sku || '-' || copy",
    "gtin": "(hash(gtin, copy) % 10000000000000)::varchar",
    "price": "price + hash(copy) % 50",
    "regular_price": "regular_price + hash(copy) % 50",
    "page_path": "'/' || copy || page_path",
    "series": "'/' || copy || series",
    "offer_id": "to_base64(unhex(md5(offer_id || copy)))",
    "history_id": "to_base64(unhex(md5(history_id || copy)))",
    "observation_id": "capture(observation_id[:-17] || copy) || md5(observation_id || copy)[:16]",
    "recommendation_id": "'rec-1-' || md5(recommendation_id || copy)[:24]",
}
EARLIER = {
    "period_start": "period_start - 56 * turn::int",
    "part_start": "date_trunc('month', period_start - 56 * turn::int)::date",
    "period": "strftime(period_start - 56 * turn::int, '%G-W%V')",
}
SEARCHES = [
    "",
    "q=jacke",
    "q=e",
    "q=regen+nordkamm+marine+edition",
    "q=nothing-has-this",
    "sort=name",
    "sort=highest_price&offset=500000",
    "q=hose&sort=lowest_price&min_price=80&max_price=120",
    "site=alpine-7&departs_from=2027-02-01&sort=departure",
    "marked_down=true&availability=in_stock&sort=deepest_markdown",
]
DEPARTURES = [
    "",
    "?destination=italien&month=2027-01",
    "/lead",
    "/lead?destination=portugal",
    "/days",
    "/days?destination=norwegen&length=8-10",
    "/days/prices?site=alpine-7",
]


def enlarge(marts: Path) -> None:
    """Publishes a larger version of the current views."""
    pointer = json.loads((marts / "current.json").read_text(encoding="utf-8"))
    small, large = marts / pointer["version"], marts / "large"
    large.mkdir()
    described = (DBT / "models/dash/_dash.yml").read_text(encoding="utf-8")
    models = yaml.safe_load(described)["models"]
    metas = {m["name"]: m["config"]["meta"] for m in models if "meta" in m["config"]}
    database = connect(str(large / "sort.duckdb"))
    database.execute("create macro capture(id) as 'shop.2026-W52.' || md5(id)")
    copies = OBSERVATIONS // sum(
        file["rows"] for file in pointer["views"]["dash_history"]["files"]
    )
    counts = dict.fromkeys(BY_OFFER + BY_TRIP + BY_ADVICE, copies)
    counts |= dict.fromkeys(BY_SITE, SITES)
    for name, view in pointer["views"].items():
        kind, rows = name.removeprefix("dash_"), f"'{small / name}/*.parquet'"
        columns = database.sql(f"from {rows}").columns
        changed = [
            f"if(copy = 0, {c}, {COPIED[c]}) as {c}" for c in columns if c in COPIED
        ]
        if kind in ("history", "coverage"):
            changed += [f"{EARLIER[c]} as {c}" for c in columns if c in EARLIER]
        long = {"history": f"copy % {LONG} = 1", "coverage": "true"}.get(kind, "false")
        replaced = f"replace ({', '.join(changed)})" if changed else ""
        relation = f"""(select source.* {replaced} from {rows} as source, (
            select copy, unnest(range(if({long}, {TURNS}, 1))) as turn
            from range({counts.get(kind, 0) + 1}) as copies (copy)))"""
        view["files"] = export(
            database, [relation], f"{name}/", metas.get(name, view), large
        )
    database.close()
    (large / "sort.duckdb").unlink()
    (marts / "current.json").write_text(
        json.dumps(pointer | {"version": "large"}), encoding="utf-8"
    )


def write_pages(warc: Path) -> None:
    """A WARC file of product pages of 100 KB, each with four offers."""
    filler = "<div class=teaser><a href=/more>More like this</a></div>" * 1800
    with warc.open("wb") as file:
        for number in range(PAGES):
            offer = {
                "@type": "Offer",
                "price": f"{10 + number % 90}.90",
                "priceCurrency": "EUR",
            }
            offers = [offer | {"sku": f"{number}-{size}"} for size in range(4)]
            markup = {"@type": "Product", "name": f"Article {number}", "offers": offers}
            page = f"<script type=application/ld+json>{json.dumps(markup)}</script>{filler}"
            answer = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{page}"
            head = (
                "WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: 2026-03-02T06:00:00Z\r\n"
                f"WARC-Target-URI: https://large.example/p/{number}\r\n"
                f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(answer)}"
            )
            file.write(f"{head}\r\n\r\n{answer}\r\n\r\n".encode())


def build(binary: Path, folder: Path) -> None:
    subprocess.run([binary, "demo", folder], check=True)
    enlarge(folder / "data/work/marts")
    write_pages(folder / "pages.warc")
    site = "site add large https://large.example/ --country DE --locale en-GB --currency EUR"
    for line in (f"{site} --approved-by bench", "import pages.warc --site large"):
        subprocess.run([binary, *line.split()], cwd=folder, check=True)
    (folder / "pages.warc").unlink()


class Client:
    def __init__(self, url: str) -> None:
        self.connection = http.client.HTTPConnection(url.split("/")[2])

    def get(self, target: str) -> bytes:
        self.connection.request("GET", target)
        response = self.connection.getresponse()
        body = response.read()
        if response.status != 200:
            sys.exit(f"{target}: {response.status} {body[-600:]!r}")
        return body

    def api(self, target: str) -> Any:
        return json.loads(self.get(f"/api/v1/{target}"))

    def time(self, label: str, targets: list[str]) -> None:
        """Prints the median and the 95th percentile of 100 requests, the first included."""
        taken = []
        for turn in range(100):
            started = time.perf_counter()
            self.get(targets[turn % len(targets)])
            taken.append(1000 * (time.perf_counter() - started))
        taken.sort()
        print(f"| {label} | {taken[49]:.0f} | {taken[94]:.0f} |", flush=True)


def time_requests(client: Client, observations: list[str]) -> None:
    draw = random.Random(1)
    total = client.api("offers")["total"]
    drawn = [f"offset={draw.randrange(total)}" for _ in range(90)]
    drawn += [f"site=alpine-1&status=on_offer&offset={n}" for n in range(10)]
    offers = [client.api(f"offers?limit=1&{query}")["items"][0] for query in drawn]
    ids = [quote(offer["offer_id"], safe="") for offer in offers]
    advice = client.api("recommendations?limit=100&offset=30000")["items"]
    evidence = [f"/evidence/{id}" for id in draw.sample(observations, 100)]
    print(f"{total:,} offers\n| Request | Median, ms | 95th percentile, ms |")
    client.time("Overview", ["/"])
    client.time(
        "Changes",
        ["/changes?change=markdown&site=fjordwear-3", "/changes?offset=90000"],
    )
    client.time("Search", [f"/offers?{query}" for query in SEARCHES])
    client.time("Search, in the API", [f"/api/v1/offers?{query}" for query in SEARCHES])
    client.time("An offer", [f"/offers/{id}" for id in ids])
    client.time(
        "Its history, in the API", [f"/api/v1/offers/{id}/history" for id in ids]
    )
    client.time("Evidence", evidence)
    client.time("The archived page", [f"{page}/page" for page in evidence])
    client.time("Sites", ["/sites", *(f"/sites/stadtmode-{n}" for n in range(SITES))])
    client.time("Price index", ["/index"])
    client.time("Markdowns", ["/market/markdowns"])
    client.time("Departures", [f"/departures{view}" for view in DEPARTURES])
    advised = [f"/recommendations/{row['recommendation_id']}" for row in advice]
    client.time(
        "Recommendations",
        [path for one in advised for path in ("/recommendations", one)],
    )


def memory(pid: int) -> str:
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8").splitlines()
    return " ".join(line for line in status if line.startswith(("VmHWM", "VmRSS")))


def measure(binary: Path, folder: Path) -> None:
    rows = subprocess.check_output(
        [binary, "rows", "--site", "large", "--json"], cwd=folder
    )
    observations = [json.loads(row)["observation_id"] for row in rows.splitlines()]
    started = time.perf_counter()
    command = [str(binary), "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            client = Client(json.loads(server.stdout.readline())["url"])
            print(f"Started in {time.perf_counter() - started:.1f} s")
            time_requests(client, observations)
            print("Before the swap:", memory(server.pid))

            # A new time of publishing makes it open the same files anew.
            pointer = folder / "data/work/marts/current.json"
            now = {"published_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
            fresh = pointer.with_suffix(".new")
            fresh.write_text(
                json.dumps(json.loads(pointer.read_bytes()) | now), encoding="utf-8"
            )
            fresh.replace(pointer)
            client.time(
                "Search, during a swap", [f"/offers?{query}" for query in SEARCHES]
            )
            started, size = time.perf_counter(), len(client.get("/offers.csv"))
            print(
                f"All offers as CSV: {size / 1e6:.0f} MB in {time.perf_counter() - started:.1f} s"
            )
            print("After it:", memory(server.pid))
        finally:
            server.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    if not options.folder.exists():
        build(options.binary.resolve(), options.folder.resolve())
    measure(options.binary.resolve(), options.folder)
