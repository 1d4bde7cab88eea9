//! The tables that hold each site's history.

use crate::Kind::{Amount, Boolean, Date, Integer, Json, Text, Timestamp};
use crate::schema::{optional, required};
use crate::{Scope, Table};

/// A site's tables, in the order that its batches are written. `manifests` is last, so a reader
/// that sees a manifest's row there sees all its other rows too.
pub static TABLES: [&Table; 11] = [
    &OBSERVATIONS,
    &READINGS,
    &FOLLOW_UPS,
    &HOLDS,
    &DOUBTS,
    &COMPARISONS,
    &URLS,
    &RELEASES,
    &EVENTS,
    &RUNS,
    &MANIFESTS,
];

/// Offers as they were read.
#[rustfmt::skip]
pub static OBSERVATIONS: Table = Table {
    name: "observations",
    description: "One offer of one reading. It belongs to the reading with the same capture_id and manifest.",
    scope: Scope::Site,
    own_columns: &[
        required("observation_id", Text, "Identifies the offer as this release read it from this capture. `pricetrail prove` takes it."),
        required("offer_id", Text, "Joins an offer's observations over time: Base64 of the MD5 of site, departure date, page path and variant."),
        required("capture_id", Text, "The archived page that it was read from."),
        required("captured_at", Timestamp, "When the page was fetched."),
        required("release", Text, "The release that read it, such as v3."),
        optional("country", Text, "The site's country at capture time."),
        required("url", Text, "The offer's own URL, else that of the page it belongs to."),
        optional("key", Text, "The parser's stand-in for the page path."),
        optional("variant", Text, "Tells apart the offers of one page and date."),
        optional("name", Text, "The product's or trip's name."),
        optional("brand", Text, "The brand."),
        optional("category", Text, "The site's category."),
        optional("image", Text, "The URL of a picture."),
        optional("sku", Text, "The seller's own number."),
        optional("gtin", Text, "The barcode number."),
        optional("mpn", Text, "The manufacturer's part number."),
        optional("price", Amount, "What anyone pays, or the low end of a range."),
        optional("price_max", Amount, "The high end of a range."),
        optional("regular_price", Amount, "The struck-out price."),
        optional("currency", Text, "The ISO 4217 code of all three amounts."),
        required("price_basis", Text, "exact, or from."),
        required("price_unit", Text, "item, person or room."),
        required("availability", Text, "in_stock, limited, out_of_stock, preorder, on_request, cancelled or unknown."),
        optional("style", Text, "What the colours and sizes of one garment share."),
        optional("colour", Text, "The colour."),
        optional("size", Text, "The size."),
        optional("gender", Text, "Whom it is made for."),
        optional("departure_date", Date, "The day that the trip starts."),
        optional("return_date", Date, "The day that it ends."),
        optional("duration_days", Integer, "Its length in days."),
        optional("seats_left", Integer, "The places still on sale."),
        optional("operator", Text, "Who runs the trip."),
        optional("destination", Text, "Where it goes."),
        required("extras", Json, "The parser's other fields, as a JSON object of strings."),
        required("sources", Json, "For each field, the rule that produced it and its span in the page, as a JSON object."),
        required("page_path", Text, "The offer's key, else the part of its URL that identifies the page."),
        required("fingerprint", Text, "Equal between periods if nothing about the offer changed."),
        required("own_page", Boolean, "Whether the capture is the offer's own page, which wins over a listing."),
        required("conflict", Boolean, "Whether the capture has a different offer with the same offer_id."),
        required("imported", Boolean, "Whether another tool fetched the page. A live capture wins over an import."),
        optional("rendered", Boolean, "Whether a browser drew the page by running its scripts. Empty in older batches."),
    ],
};

/// Parses of captures.
#[rustfmt::skip]
pub static READINGS: Table = Table {
    name: "readings",
    description: "One parse of one capture by one release, even an empty or failed one. The latest one whose run counts replaces the capture's whole set of offers.",
    scope: Scope::Site,
    own_columns: &[
        required("capture_id", Text, "The archived page."),
        required("run_id", Text, "The run, whose verdict decides whether the reading counts."),
        required("release", Text, "The release that read it."),
        required("outcome", Text, "offers, listing, gone, not_a_product, failed or aborted."),
        optional("reason", Text, "Why it failed or was aborted."),
        optional("digest", Text, "The SHA-256 of the parser's output. An aborted reading has none."),
        required("offers", Integer, "The number of observations."),
        required("warnings", Json, "What the parser doubted, as a JSON array of strings."),
        required("captured_at", Timestamp, "When the page was fetched."),
        required("capture_release", Text, "The release in force when it was fetched."),
        required("request_kind", Text, "page, continuation or api."),
        required("url", Text, "The URL that was asked for."),
        required("final_url", Text, "The URL that answered, after redirects."),
        required("status", Integer, "The HTTP status."),
        required("page_path", Text, "The path of the page that the capture is or belongs to."),
        required("final_page_path", Text, "The path of final_url."),
        optional("parent_capture_id", Text, "The capture whose parser asked for this one."),
        required("body_sha256", Text, "The SHA-256 of the page's body."),
        required("imported", Boolean, "Whether another tool fetched the page."),
        optional("repeats", Text, "If the request was made again because the answer was not the page, its first capture."),
    ],
};

/// Requests that parsers asked for.
#[rustfmt::skip]
pub static FOLLOW_UPS: Table = Table {
    name: "follow_ups",
    description: "One request that a reading asked for. A page is incomplete while a continuation or api follow-up of it has no good reading.",
    scope: Scope::Site,
    own_columns: &[
        required("capture_id", Text, "The capture whose reading, in the same manifest, asked."),
        required("follow_up_capture_id", Text, "The capture that the request has or would have."),
        required("request_kind", Text, "page, continuation or api."),
        required("url", Text, "The URL."),
    ],
};

/// Rows that something contradicts.
#[rustfmt::skip]
pub static HOLDS: Table = Table {
    name: "holds",
    description: "One change of a row's standing. Its latest entry counts, and a row that has none is sound.",
    scope: Scope::Site,
    own_columns: &[
        required("observation_id", Text, "The row."),
        required("capture_id", Text, "The page that it was read from."),
        required("release", Text, "The release that read it."),
        required("state", Text, "held, released or rejected. Only a released row counts."),
        required("cause", Text, "What contradicted it: not_the_page, other_product, currency, second_reading, other_variant, price_level, outlier, parser_change or person."),
        required("reason", Text, "The same for people, with the values."),
        optional("against_observation_id", Text, "The earlier row that it was compared with."),
        required("recorded_at", Timestamp, "When it was committed."),
        optional("actor", Text, "Who released or rejected it."),
        optional("decision", Text, "Why they did."),
    ],
};

/// Answers that may not be the page.
#[rustfmt::skip]
pub static DOUBTS: Table = Table {
    name: "doubts",
    description: "One reading that is no evidence of what its page lacks.",
    scope: Scope::Site,
    own_columns: &[
        required("capture_id", Text, "The archived answer."),
        required("release", Text, "The release that read it."),
        required("suspicion", Text, "not_the_page; unfamiliar, for a new page that gave nothing; or unread, if the parser missed offers."),
        required("reason", Text, "Why."),
    ],
};

/// Changes across a change of parser.
#[rustfmt::skip]
pub static COMPARISONS: Table = Table {
    name: "comparisons",
    description: "One difference between the rows of two releases that one parser finds on both pages, so the site made it.",
    scope: Scope::Site,
    own_columns: &[
        required("change", Text, "price, sold_out, restocked, new or vanished."),
        required("offer_id", Text, "The offer."),
        required("capture_id", Text, "The later page."),
        required("release", Text, "The release whose reading of it this is about."),
        required("previous_capture_id", Text, "The earlier page."),
        required("previous_release", Text, "The release whose reading of that counted."),
        required("previous_period_start", Date, "The first day of the earlier page's period."),
        optional("previous_price", Amount, "For a price, the earlier one as that parser reads it."),
    ],
};

/// What discovery listed.
#[rustfmt::skip]
pub static URLS: Table = Table {
    name: "urls",
    description: "One page that discovery listed. The rows of a period's latest manifest with a url_count are its set of URLs.",
    scope: Scope::Site,
    own_columns: &[
        required("url", Text, "The URL."),
        required("page_path", Text, "The part of it that identifies the page."),
        required("capture_id", Text, "The capture that it has or would have in this period."),
    ],
};

/// The release logs.
#[rustfmt::skip]
pub static RELEASES: Table = Table {
    name: "releases",
    description: "One entry of a site's release log. It appears with the site's next manifest.",
    scope: Scope::Site,
    own_columns: &[
        required("entry", Integer, "Its place in the log, from 1."),
        required("action", Text, "publish or rollback."),
        required("release", Text, "The release in force from then on."),
        required("module_sha256", Text, "The SHA-256 of its Wasm component."),
        required("selectors_sha256", Text, "The SHA-256 of its selectors file."),
        required("logged_at", Timestamp, "When the entry was written."),
        required("actor", Text, "Who wrote it."),
        required("reason", Text, "Why."),
    ],
};

/// Everything else that happened.
#[rustfmt::skip]
pub static EVENTS: Table = Table {
    name: "events",
    description: "One failed or refused request, block, unblocking, acceptance, withholding, or edit of the rules for discovery.",
    scope: Scope::Site,
    own_columns: &[
        required("event", Integer, "Its place among the manifest's events, from 0."),
        required("kind", Text, "fetch_failed, refused, slowed_down, blocked, unblocked, accepted, withheld, misdated, rules_edited, page_left or page_came."),
        required("recorded_at", Timestamp, "When it was committed."),
        optional("run_id", Text, "The run that was accepted, else the one in which it happened."),
        optional("capture_id", Text, "The capture that was withheld."),
        optional("url", Text, "The request that failed, was refused or was blocked."),
        optional("actor", Text, "Who decided."),
        required("reason", Text, "Why."),
        optional("page_path", Text, "The page that left or came by the site's own doing, while the rules were edited."),
    ],
};

/// Verdicts.
#[rustfmt::skip]
pub static RUNS: Table = Table {
    name: "runs",
    description: "One finished run. Its readings count if it passed, or once an accepted event names it. A run with no row here is still open, and its readings do not count.",
    scope: Scope::Site,
    own_columns: &[
        required("run_id", Text, "The run, as <site>.<its first manifest>."),
        required("kind", Text, "collection, import or correction."),
        required("started_at", Timestamp, "When it began."),
        required("finished_at", Timestamp, "When it got its verdict."),
        required("ending", Text, "Why it fetched no more: done, blocked, capped, unavailable, out_of_time or interrupted."),
        optional("ending_reason", Text, "The cause of that."),
        required("verdict", Text, "passed or quarantined."),
        required("findings", Json, "The checks that tripped, as a JSON array."),
        optional("actor", Text, "Who made a correction."),
        optional("reason", Text, "Why."),
        optional("status", Text, "How it went, as `pricetrail run` said: ok, or the status of its worst problem. Runs of format 1 have none."),
        optional("cause", Text, "The cause of its worst problem."),
        optional("problems", Json, "Why it is not ok, as a JSON array of objects with status, cause and remedy."),
    ],
};

/// Commits.
#[rustfmt::skip]
pub static MANIFESTS: Table = Table {
    name: "manifests",
    description: "One commit to a site's history, with the registry row in force. Rows of other tables are complete once their manifest is here.",
    scope: Scope::Site,
    own_columns: &[
        required("period_end", Date, "The period's last day."),
        required("cadence", Text, "daily or weekly: the length of the period."),
        required("committed_at", Timestamp, "When it was written."),
        optional("run_id", Text, "The run that wrote it."),
        optional("alias", Text, "The name under which to show the site."),
        optional("country", Text, "The site's country."),
        optional("locale", Text, "The site's locale."),
        optional("currency", Text, "The site's currency."),
        optional("legal_status", Text, "approved, pending or refused."),
        required("blocked", Boolean, "Whether a block is in force after it."),
        optional("url_count", Integer, "The size of the period's set of URLs, if it commits a new one."),
        optional("urls_complete", Boolean, "Whether discovery of that set read every source."),
        required("captures", Integer, "The number of new captures."),
        required("readings", Integer, "The number of new readings."),
        required("simulated", Boolean, "Whether it is simulated, as in the demo."),
        optional("name", Text, "The name of the site's file, if the site was renamed."),
        optional("row_cadence", Text, "The cadence that the site's file asks for. In the week of a change, the period's may differ."),
    ],
};
