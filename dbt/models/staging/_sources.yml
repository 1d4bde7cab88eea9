# Made from host/core/tables by `PRICETRAIL_UPDATE=1 cargo test --workspace sources`.
sources:
  - name: archive
    description: The archive's rows. DuckDB reads the Parquet batches, and BigQuery its loaded copy.
    schema: "{{ env_var('PRICETRAIL_BIGQUERY_DATASET', 'pricetrail') if target.type == 'bigquery' else 'archive' }}"
    tables:
      - name: observations
        description: "One offer of one reading. It belongs to the reading with the same capture_id and manifest."
        config: { meta: { files: "rows/observations/*/*/[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9].parquet" } }
        columns:
          - { name: site, data_type: string, description: "The site's id: its first name in the registry." }
          - { name: period, data_type: string, description: "The UTC day (2027-01-04) or ISO week (2027-W01) that the row is about." }
          - { name: period_start, data_type: date, description: "The period's first day." }
          - { name: manifest, data_type: int64, description: "The sequence number of the site's manifest that commits the row. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<site>/<manifest>." }
          - { name: observation_id, data_type: string, description: "Identifies the offer as this release read it from this capture. `pricetrail prove` takes it." }
          - { name: offer_id, data_type: string, description: "Joins an offer's observations over time: Base64 of the MD5 of site, departure date, page path and variant." }
          - { name: capture_id, data_type: string, description: "The archived page that it was read from." }
          - { name: captured_at, data_type: timestamp, description: "When the page was fetched." }
          - { name: release, data_type: string, description: "The release that read it, such as v3." }
          - { name: country, data_type: string, description: "The site's country at capture time." }
          - { name: url, data_type: string, description: "The offer's own URL, else that of the page it belongs to." }
          - { name: key, data_type: string, description: "The parser's stand-in for the page path." }
          - { name: variant, data_type: string, description: "Tells apart the offers of one page and date." }
          - { name: name, data_type: string, description: "The product's or trip's name." }
          - { name: brand, data_type: string, description: "The brand." }
          - { name: category, data_type: string, description: "The site's category." }
          - { name: image, data_type: string, description: "The URL of a picture." }
          - { name: sku, data_type: string, description: "The seller's own number." }
          - { name: gtin, data_type: string, description: "The barcode number." }
          - { name: mpn, data_type: string, description: "The manufacturer's part number." }
          - { name: price, data_type: numeric, description: "What anyone pays, or the low end of a range." }
          - { name: price_max, data_type: numeric, description: "The high end of a range." }
          - { name: regular_price, data_type: numeric, description: "The struck-out price." }
          - { name: currency, data_type: string, description: "The ISO 4217 code of all three amounts." }
          - { name: price_basis, data_type: string, description: "exact, or from." }
          - { name: price_unit, data_type: string, description: "item, person or room." }
          - { name: availability, data_type: string, description: "in_stock, limited, out_of_stock, preorder, on_request, cancelled or unknown." }
          - { name: style, data_type: string, description: "What the colours and sizes of one garment share." }
          - { name: colour, data_type: string, description: "The colour." }
          - { name: size, data_type: string, description: "The size." }
          - { name: gender, data_type: string, description: "Whom it is made for." }
          - { name: departure_date, data_type: date, description: "The day that the trip starts." }
          - { name: return_date, data_type: date, description: "The day that it ends." }
          - { name: duration_days, data_type: int64, description: "Its length in days." }
          - { name: seats_left, data_type: int64, description: "The places still on sale." }
          - { name: operator, data_type: string, description: "Who runs the trip." }
          - { name: destination, data_type: string, description: "Where it goes." }
          - { name: extras, data_type: string, description: "The parser's other fields, as a JSON object of strings." }
          - { name: sources, data_type: string, description: "For each field, the rule that produced it and its span in the page, as a JSON object." }
          - { name: page_path, data_type: string, description: "The offer's key, else the part of its URL that identifies the page." }
          - { name: fingerprint, data_type: string, description: "Equal between periods if nothing about the offer changed." }
          - { name: own_page, data_type: boolean, description: "Whether the capture is the offer's own page, which wins over a listing." }
          - { name: conflict, data_type: boolean, description: "Whether the capture has a different offer with the same offer_id." }
          - { name: imported, data_type: boolean, description: "Whether another tool fetched the page. A live capture wins over an import." }
          - { name: rendered, data_type: boolean, description: "Whether a browser drew the page by running its scripts. Empty in older batches." }
      - name: readings
        description: "One parse of one capture by one release, even an empty or failed one. The latest one whose run counts replaces the capture's whole set of offers."
        config: { meta: { files: "rows/readings/*/*/[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9].parquet" } }
        columns:
          - { name: site, data_type: string, description: "The site's id: its first name in the registry." }
          - { name: period, data_type: string, description: "The UTC day (2027-01-04) or ISO week (2027-W01) that the row is about." }
          - { name: period_start, data_type: date, description: "The period's first day." }
          - { name: manifest, data_type: int64, description: "The sequence number of the site's manifest that commits the row. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<site>/<manifest>." }
          - { name: capture_id, data_type: string, description: "The archived page." }
          - { name: run_id, data_type: string, description: "The run, whose verdict decides whether the reading counts." }
          - { name: release, data_type: string, description: "The release that read it." }
          - { name: outcome, data_type: string, description: "offers, listing, gone, not_a_product, failed or aborted." }
          - { name: reason, data_type: string, description: "Why it failed or was aborted." }
          - { name: digest, data_type: string, description: "The SHA-256 of the parser's output. An aborted reading has none." }
          - { name: offers, data_type: int64, description: "The number of observations." }
          - { name: warnings, data_type: string, description: "What the parser doubted, as a JSON array of strings." }
          - { name: captured_at, data_type: timestamp, description: "When the page was fetched." }
          - { name: capture_release, data_type: string, description: "The release in force when it was fetched." }
          - { name: request_kind, data_type: string, description: "page, continuation or api." }
          - { name: url, data_type: string, description: "The URL that was asked for." }
          - { name: final_url, data_type: string, description: "The URL that answered, after redirects." }
          - { name: status, data_type: int64, description: "The HTTP status." }
          - { name: page_path, data_type: string, description: "The path of the page that the capture is or belongs to." }
          - { name: final_page_path, data_type: string, description: "The path of final_url." }
          - { name: parent_capture_id, data_type: string, description: "The capture whose parser asked for this one." }
          - { name: body_sha256, data_type: string, description: "The SHA-256 of the page's body." }
          - { name: imported, data_type: boolean, description: "Whether another tool fetched the page." }
          - { name: repeats, data_type: string, description: "If the request was made again because the answer was not the page, its first capture." }
      - name: follow_ups
        description: "One request that a reading asked for. A page is incomplete while a continuation or api follow-up of it has no good reading."
        config: { meta: { files: "rows/follow_ups/*/*/[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9].parquet" } }
        columns:
          - { name: site, data_type: string, description: "The site's id: its first name in the registry." }
          - { name: period, data_type: string, description: "The UTC day (2027-01-04) or ISO week (2027-W01) that the row is about." }
          - { name: period_start, data_type: date, description: "The period's first day." }
          - { name: manifest, data_type: int64, description: "The sequence number of the site's manifest that commits the row. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<site>/<manifest>." }
          - { name: capture_id, data_type: string, description: "The capture whose reading, in the same manifest, asked." }
          - { name: follow_up_capture_id, data_type: string, description: "The capture that the request has or would have." }
          - { name: request_kind, data_type: string, description: "page, continuation or api." }
          - { name: url, data_type: string, description: "The URL." }
      - name: holds
        description: "One change of a row's standing. Its latest entry counts, and a row that has none is sound."
        config: { meta: { files: "rows/holds/*/*/[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9].parquet" } }
        columns:
          - { name: site, data_type: string, description: "The site's id: its first name in the registry." }
          - { name: period, data_type: string, description: "The UTC day (2027-01-04) or ISO week (2027-W01) that the row is about." }
          - { name: period_start, data_type: date, description: "The period's first day." }
          - { name: manifest, data_type: int64, description: "The sequence number of the site's manifest that commits the row. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<site>/<manifest>." }
          - { name: observation_id, data_type: string, description: "The row." }
          - { name: capture_id, data_type: string, description: "The page that it was read from." }
          - { name: release, data_type: string, description: "The release that read it." }
          - { name: state, data_type: string, description: "held, released or rejected. Only a released row counts." }
          - { name: cause, data_type: string, description: "What contradicted it: not_the_page, other_product, currency, second_reading, other_variant, price_level, outlier, parser_change or person." }
          - { name: reason, data_type: string, description: "The same for people, with the values." }
          - { name: against_observation_id, data_type: string, description: "The earlier row that it was compared with." }
          - { name: recorded_at, data_type: timestamp, description: "When it was committed." }
          - { name: actor, data_type: string, description: "Who released or rejected it." }
          - { name: decision, data_type: string, description: "Why they did." }
      - name: doubts
        description: "One reading that is no evidence of what its page lacks."
        config: { meta: { files: "rows/doubts/*/*/[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9].parquet" } }
        columns:
          - { name: site, data_type: string, description: "The site's id: its first name in the registry." }
          - { name: period, data_type: string, description: "The UTC day (2027-01-04) or ISO week (2027-W01) that the row is about." }
          - { name: period_start, data_type: date, description: "The period's first day." }
          - { name: manifest, data_type: int64, description: "The sequence number of the site's manifest that commits the row. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<site>/<manifest>." }
          - { name: capture_id, data_type: string, description: "The archived answer." }
          - { name: release, data_type: string, description: "The release that read it." }
          - { name: suspicion, data_type: string, description: "not_the_page; unfamiliar, for a new page that gave nothing; or unread, if the parser missed offers." }
          - { name: reason, data_type: string, description: "Why." }
      - name: comparisons
        description: "One difference between the rows of two releases that one parser finds on both pages, so the site made it."
        config: { meta: { files: "rows/comparisons/*/*/[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9].parquet" } }
        columns:
          - { name: site, data_type: string, description: "The site's id: its first name in the registry." }
          - { name: period, data_type: string, description: "The UTC day (2027-01-04) or ISO week (2027-W01) that the row is about." }
          - { name: period_start, data_type: date, description: "The period's first day." }
          - { name: manifest, data_type: int64, description: "The sequence number of the site's manifest that commits the row. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<site>/<manifest>." }
          - { name: change, data_type: string, description: "price, sold_out, restocked, new or vanished." }
          - { name: offer_id, data_type: string, description: "The offer." }
          - { name: capture_id, data_type: string, description: "The later page." }
          - { name: release, data_type: string, description: "The release whose reading of it this is about." }
          - { name: previous_capture_id, data_type: string, description: "The earlier page." }
          - { name: previous_release, data_type: string, description: "The release whose reading of that counted." }
          - { name: previous_period_start, data_type: date, description: "The first day of the earlier page's period." }
          - { name: previous_price, data_type: numeric, description: "For a price, the earlier one as that parser reads it." }
      - name: urls
        description: "One page that discovery listed. The rows of a period's latest manifest with a url_count are its set of URLs."
        config: { meta: { files: "rows/urls/*/*/[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9].parquet" } }
        columns:
          - { name: site, data_type: string, description: "The site's id: its first name in the registry." }
          - { name: period, data_type: string, description: "The UTC day (2027-01-04) or ISO week (2027-W01) that the row is about." }
          - { name: period_start, data_type: date, description: "The period's first day." }
          - { name: manifest, data_type: int64, description: "The sequence number of the site's manifest that commits the row. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<site>/<manifest>." }
          - { name: url, data_type: string, description: "The URL." }
          - { name: page_path, data_type: string, description: "The part of it that identifies the page." }
          - { name: capture_id, data_type: string, description: "The capture that it has or would have in this period." }
      - name: releases
        description: "One entry of a site's release log. It appears with the site's next manifest."
        config: { meta: { files: "rows/releases/*/*/[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9].parquet" } }
        columns:
          - { name: site, data_type: string, description: "The site's id: its first name in the registry." }
          - { name: period, data_type: string, description: "The UTC day (2027-01-04) or ISO week (2027-W01) that the row is about." }
          - { name: period_start, data_type: date, description: "The period's first day." }
          - { name: manifest, data_type: int64, description: "The sequence number of the site's manifest that commits the row. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<site>/<manifest>." }
          - { name: entry, data_type: int64, description: "Its place in the log, from 1." }
          - { name: action, data_type: string, description: "publish or rollback." }
          - { name: release, data_type: string, description: "The release in force from then on." }
          - { name: module_sha256, data_type: string, description: "The SHA-256 of its Wasm component." }
          - { name: selectors_sha256, data_type: string, description: "The SHA-256 of its selectors file." }
          - { name: logged_at, data_type: timestamp, description: "When the entry was written." }
          - { name: actor, data_type: string, description: "Who wrote it." }
          - { name: reason, data_type: string, description: "Why." }
      - name: events
        description: "One failed or refused request, block, unblocking, acceptance, withholding, or edit of the rules for discovery."
        config: { meta: { files: "rows/events/*/*/[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9].parquet" } }
        columns:
          - { name: site, data_type: string, description: "The site's id: its first name in the registry." }
          - { name: period, data_type: string, description: "The UTC day (2027-01-04) or ISO week (2027-W01) that the row is about." }
          - { name: period_start, data_type: date, description: "The period's first day." }
          - { name: manifest, data_type: int64, description: "The sequence number of the site's manifest that commits the row. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<site>/<manifest>." }
          - { name: event, data_type: int64, description: "Its place among the manifest's events, from 0." }
          - { name: kind, data_type: string, description: "fetch_failed, refused, slowed_down, blocked, unblocked, accepted, withheld, misdated, rules_edited, page_left or page_came." }
          - { name: recorded_at, data_type: timestamp, description: "When it was committed." }
          - { name: run_id, data_type: string, description: "The run that was accepted, else the one in which it happened." }
          - { name: capture_id, data_type: string, description: "The capture that was withheld." }
          - { name: url, data_type: string, description: "The request that failed, was refused or was blocked." }
          - { name: actor, data_type: string, description: "Who decided." }
          - { name: reason, data_type: string, description: "Why." }
          - { name: page_path, data_type: string, description: "The page that left or came by the site's own doing, while the rules were edited." }
      - name: runs
        description: "One finished run. Its readings count if it passed, or once an accepted event names it. A run with no row here is still open, and its readings do not count."
        config: { meta: { files: "rows/runs/*/*/[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9].parquet" } }
        columns:
          - { name: site, data_type: string, description: "The site's id: its first name in the registry." }
          - { name: period, data_type: string, description: "The UTC day (2027-01-04) or ISO week (2027-W01) that the row is about." }
          - { name: period_start, data_type: date, description: "The period's first day." }
          - { name: manifest, data_type: int64, description: "The sequence number of the site's manifest that commits the row. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<site>/<manifest>." }
          - { name: run_id, data_type: string, description: "The run, as <site>.<its first manifest>." }
          - { name: kind, data_type: string, description: "collection, import or correction." }
          - { name: started_at, data_type: timestamp, description: "When it began." }
          - { name: finished_at, data_type: timestamp, description: "When it got its verdict." }
          - { name: ending, data_type: string, description: "Why it fetched no more: done, blocked, capped, unavailable, out_of_time or interrupted." }
          - { name: ending_reason, data_type: string, description: "The cause of that." }
          - { name: verdict, data_type: string, description: "passed or quarantined." }
          - { name: findings, data_type: string, description: "The checks that tripped, as a JSON array." }
          - { name: actor, data_type: string, description: "Who made a correction." }
          - { name: reason, data_type: string, description: "Why." }
          - { name: status, data_type: string, description: "How it went, as `pricetrail run` said: ok, or the status of its worst problem. Runs of format 1 have none." }
          - { name: cause, data_type: string, description: "The cause of its worst problem." }
          - { name: problems, data_type: string, description: "Why it is not ok, as a JSON array of objects with status, cause and remedy." }
      - name: manifests
        description: "One commit to a site's history, with the registry row in force. Rows of other tables are complete once their manifest is here."
        config: { meta: { files: "rows/manifests/*/*/[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9].parquet" } }
        columns:
          - { name: site, data_type: string, description: "The site's id: its first name in the registry." }
          - { name: period, data_type: string, description: "The UTC day (2027-01-04) or ISO week (2027-W01) that the row is about." }
          - { name: period_start, data_type: date, description: "The period's first day." }
          - { name: manifest, data_type: int64, description: "The sequence number of the site's manifest that commits the row. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<site>/<manifest>." }
          - { name: period_end, data_type: date, description: "The period's last day." }
          - { name: cadence, data_type: string, description: "daily or weekly: the length of the period." }
          - { name: committed_at, data_type: timestamp, description: "When it was written." }
          - { name: run_id, data_type: string, description: "The run that wrote it." }
          - { name: alias, data_type: string, description: "The name under which to show the site." }
          - { name: country, data_type: string, description: "The site's country." }
          - { name: locale, data_type: string, description: "The site's locale." }
          - { name: currency, data_type: string, description: "The site's currency." }
          - { name: legal_status, data_type: string, description: "approved, pending or refused." }
          - { name: blocked, data_type: boolean, description: "Whether a block is in force after it." }
          - { name: url_count, data_type: int64, description: "The size of the period's set of URLs, if it commits a new one." }
          - { name: urls_complete, data_type: boolean, description: "Whether discovery of that set read every source." }
          - { name: captures, data_type: int64, description: "The number of new captures." }
          - { name: readings, data_type: int64, description: "The number of new readings." }
          - { name: simulated, data_type: boolean, description: "Whether it is simulated, as in the demo." }
          - { name: name, data_type: string, description: "The name of the site's file, if the site was renamed." }
          - { name: row_cadence, data_type: string, description: "The cadence that the site's file asks for. In the week of a change, the period's may differ." }
      - name: catalogue
        description: "One of our products in one country, in one snapshot. Each batch is a whole snapshot. A product with no country has one row."
        config: { meta: { files: "ledgers/catalogue/[!.]*.parquet" } }
        columns:
          - { name: sequence, data_type: int64, description: "The number of the batch that the row came in. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<sequence>." }
          - { name: recorded_at, data_type: timestamp, description: "When the batch was written." }
          - { name: snapshot_date, data_type: date, description: "The day that the snapshot describes. Of two snapshots of one day, the higher sequence counts." }
          - { name: source, data_type: string, description: "The name of the imported file." }
          - { name: product_id, data_type: string, description: "Our own id, as the file spells it." }
          - { name: product_key, data_type: string, description: "What the sizes of one style and colour share, and what is matched. It stays the same from snapshot to snapshot." }
          - { name: name, data_type: string, description: "The product's name." }
          - { name: description, data_type: string, description: "Its description." }
          - { name: brand, data_type: string, description: "The brand." }
          - { name: gtin, data_type: string, description: "The barcode number, if it is a valid one." }
          - { name: mpn, data_type: string, description: "The manufacturer's part number." }
          - { name: category, data_type: string, description: "Our category." }
          - { name: style, data_type: string, description: "What the colours and sizes of one garment share." }
          - { name: colour, data_type: string, description: "The colour." }
          - { name: size, data_type: string, description: "The size." }
          - { name: gender, data_type: string, description: "Whom it is made for." }
          - { name: country, data_type: string, description: "The country that price, cost and stock are for. Empty if the file names none." }
          - { name: currency, data_type: string, description: "The ISO 4217 code of price and cost, if the file states it." }
          - { name: price, data_type: numeric, description: "Our selling price." }
          - { name: cost, data_type: numeric, description: "What one unit costs us." }
          - { name: stock, data_type: int64, description: "The units on hand." }
          - { name: original_price, data_type: numeric, description: "The price before any markdown, if the file tells the two apart." }
          - { name: image, data_type: string, description: "The address of its picture." }
          - { name: season, data_type: string, description: "The season that it belongs to." }
          - { name: exit_date, data_type: date, description: "The day by which it should be sold." }
      - name: match_offers
        description: "Puts an offer under the key by which it is matched. An offer's latest row counts."
        config: { meta: { files: "ledgers/match_offers/[!.]*.parquet" } }
        columns:
          - { name: sequence, data_type: int64, description: "The number of the batch that the row came in. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<sequence>." }
          - { name: recorded_at, data_type: timestamp, description: "When the batch was written." }
          - { name: offer_id, data_type: string, description: "The offer, as in observations." }
          - { name: offer_key, data_type: string, description: "What a site's sizes of one style and colour share." }
          - { name: site, data_type: string, description: "The offer's site." }
          - { name: country, data_type: string, description: "The site's country." }
      - name: match_decisions
        description: "One decision about an offer_key and a product_key. A person's latest decision about the pair counts, else the latest of all."
        config: { meta: { files: "ledgers/match_decisions/[!.]*.parquet" } }
        columns:
          - { name: sequence, data_type: int64, description: "The number of the batch that the row came in. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<sequence>." }
          - { name: recorded_at, data_type: timestamp, description: "When the batch was written." }
          - { name: offer_key, data_type: string, description: "The competitor's offers, as in match_offers." }
          - { name: product_key, data_type: string, description: "Our products, as in catalogue." }
          - { name: status, data_type: string, description: "accepted, review, withdrawn or rejected." }
          - { name: kind, data_type: string, description: "identical or comparable. Only a person accepts a comparable match." }
          - { name: tier, data_type: string, description: "rule, similarity, language_model or person." }
          - { name: score, data_type: numeric, description: "From 0 to 1. A rule's or a person's is 1." }
          - { name: evidence, data_type: string, description: "What speaks for and against the match, as a JSON array of strings." }
          - { name: model_version, data_type: string, description: "The scorer and the models that took part. A person's decision has none." }
          - { name: actor, data_type: string, description: "The person who decided." }
          - { name: purpose, data_type: string, description: "Why the person looked: review, or else sample or known, which are the golden labels that measure precision." }
          - { name: seen_offer_key, data_type: string, description: "The offer that the person saw, if this one only reads the same." }
          - { name: seen_sequence, data_type: int64, description: "For an answer from a spreadsheet, the last batch before its export." }
      - name: match_precision
        description: "One country's precision in one run of match, of the matches that no rule made."
        config: { meta: { files: "ledgers/match_precision/[!.]*.parquet" } }
        columns:
          - { name: sequence, data_type: int64, description: "The number of the batch that the row came in. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<sequence>." }
          - { name: recorded_at, data_type: timestamp, description: "When the batch was written." }
          - { name: country, data_type: string, description: "The country." }
          - { name: outcome, data_type: string, description: "held, raised, too_few_labels or unreachable. Before scorer-4, also raised_unmeasured." }
          - { name: threshold, data_type: numeric, description: "The least score that was accepted. Empty if only rule matches were." }
          - { name: labels, data_type: int64, description: "The number of labelled matches that the precision rests on." }
          - { name: correct, data_type: int64, description: "How many of them are right." }
          - { name: precision, data_type: numeric, description: "correct / labels." }
          - { name: precision_low, data_type: numeric, description: "The low end of its 95% Wilson interval." }
          - { name: precision_high, data_type: numeric, description: "The high end." }
          - { name: model_version, data_type: string, description: "The scorer and the models that were measured." }
          - { name: labels_wanted, data_type: int64, description: "About how many more labels would let more be accepted." }
      - name: rates
        description: "One rate of exchange from one day on. Of two rows for the same day and currencies, the higher sequence counts."
        config: { meta: { files: "ledgers/rates/[!.]*.parquet" } }
        columns:
          - { name: sequence, data_type: int64, description: "The number of the batch that the row came in. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<sequence>." }
          - { name: recorded_at, data_type: timestamp, description: "When the batch was written." }
          - { name: source, data_type: string, description: "The name of the imported file." }
          - { name: rate_date, data_type: date, description: "The first day on which it holds." }
          - { name: rate_until, data_type: date, description: "The last day on which it holds, unless a later rate comes first." }
          - { name: from_currency, data_type: string, description: "The ISO 4217 code of the currency that is converted." }
          - { name: to_currency, data_type: string, description: "That of the currency that it is converted to." }
          - { name: rate, data_type: numeric, description: "What one unit of from_currency is worth in to_currency." }
      - name: vendor_prices
        description: "One competitor's price as a vendor reports it. No capture proves it. Of a vendor's rows for one day, competitor, country and product, the highest sequence counts."
        config: { meta: { files: "ledgers/vendor_prices/[!.]*.parquet" } }
        columns:
          - { name: sequence, data_type: int64, description: "The number of the batch that the row came in. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<sequence>." }
          - { name: recorded_at, data_type: timestamp, description: "When the batch was written." }
          - { name: vendor, data_type: string, description: "The vendor, as its file in feeds/ is named." }
          - { name: source, data_type: string, description: "The name of the imported file." }
          - { name: line, data_type: int64, description: "The row's line in that file." }
          - { name: price_date, data_type: date, description: "The day that the price is of." }
          - { name: competitor, data_type: string, description: "The competitor, as the vendor names it." }
          - { name: site, data_type: string, description: "The competitor's site, if the registry has it." }
          - { name: country, data_type: string, description: "The country." }
          - { name: product_id, data_type: string, description: "Our own id of the product." }
          - { name: gtin, data_type: string, description: "The barcode number." }
          - { name: price, data_type: numeric, description: "The price." }
          - { name: currency, data_type: string, description: "The ISO 4217 code of its currency." }
          - { name: in_stock, data_type: boolean, description: "Whether the vendor says that it is in stock." }
      - name: price_alerts
        description: "What one run of alerts did with one alert. The latest row for an alert counts."
        config: { meta: { files: "ledgers/price_alerts/[!.]*.parquet" } }
        columns:
          - { name: sequence, data_type: int64, description: "The number of the batch that the row came in. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<sequence>." }
          - { name: recorded_at, data_type: timestamp, description: "When the batch was written." }
          - { name: alert_id, data_type: string, description: "A digest of what happened to which offers, and in which period. The row that marks the first run has none." }
          - { name: origin_id, data_type: string, description: "The same, with the period that it is compared with in place of its own." }
          - { name: run_token, data_type: string, description: "Random for each run, so that two which start in one second never write the same batch." }
          - { name: fate, data_type: string, description: "skipped; or sending, and then posted, or returned if the webhook refused it. An alert that stays at sending is posted again as a possible repeat." }
      - name: advice_rules
        description: "One part of advice.toml. Each batch is the whole file, and the latest counts. A column that ends in _bp is in hundredths of a percent."
        config: { meta: { files: "ledgers/advice_rules/[!.]*.parquet" } }
        columns:
          - { name: sequence, data_type: int64, description: "The number of the batch that the row came in. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<sequence>." }
          - { name: recorded_at, data_type: timestamp, description: "When the batch was written." }
          - { name: part, data_type: string, description: "rule, guards or ending. A rule has a row for each country, category and brand that it names." }
          - { name: country, data_type: string, description: "The country that it is for. Empty for any." }
          - { name: rule, data_type: string, description: "The rule's name." }
          - { name: rule_version, data_type: string, description: "A digest of the rule's definition." }
          - { name: rule_number, data_type: int64, description: "Its place in the file. The first rule that fits decides." }
          - { name: definition, data_type: string, description: "The rule or the guardrails, as a JSON object in the file's words." }
          - { name: action, data_type: string, description: "markdown or hold." }
          - { name: category, data_type: string, description: "The category that it is for. Empty for any." }
          - { name: brand, data_type: string, description: "The brand that it is for. Empty for any." }
          - { name: least_marked_down, data_type: int64, description: "How many competitors with stock must have marked down." }
          - { name: above_market_bp, data_type: int64, description: "How far our price must be above the market's." }
          - { name: sold_out_bp, data_type: int64, description: "The share of competitors that must be sold out." }
          - { name: full_price_bp, data_type: int64, description: "The share of competitors with stock that must be at full price." }
          - { name: least_stock, data_type: int64, description: "How many units we must hold." }
          - { name: target_bp, data_type: int64, description: "The price to aim for, above or below the market's." }
          - { name: margin_floor_bp, data_type: int64, description: "The least margin, as a share of the price without VAT." }
          - { name: vat_bp, data_type: int64, description: "The tax that our prices include and our costs do not." }
          - { name: greatest_step_bp, data_type: int64, description: "The most that one markdown takes off." }
          - { name: least_step_bp, data_type: int64, description: "The least that one markdown takes off." }
          - { name: wait_days, data_type: int64, description: "The days from one markdown to the next." }
          - { name: least_competitors, data_type: int64, description: "How many competitors must have fresh evidence." }
          - { name: fresh_days, data_type: int64, description: "How many days a competitor's price counts as evidence." }
          - { name: catalogue_days, data_type: int64, description: "How many days a snapshot of the catalogue is believed." }
          - { name: ending_mills, data_type: int64, description: "What a price ends in, in thousandths: 4900 for 4.90." }
          - { name: ending_every_mills, data_type: int64, description: "How often that ending comes round, in thousandths: 10000 for 4.90." }
          - { name: least_cover_weeks, data_type: int64, description: "How many weeks our stock must last." }
          - { name: most_cover_weeks, data_type: int64, description: "How many weeks it may last." }
          - { name: least_sell_through_bp, data_type: int64, description: "The share of the season's units that must be sold." }
          - { name: most_sell_through_bp, data_type: int64, description: "The share that may be." }
          - { name: exit_within_days, data_type: int64, description: "How many days away the exit date may be." }
      - name: recommendations
        description: "One piece of advice on one style and colour in one country, with all its evidence."
        config: { meta: { files: "ledgers/recommendations/[!.]*.parquet" } }
        columns:
          - { name: sequence, data_type: int64, description: "The number of the batch that the row came in. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<sequence>." }
          - { name: recorded_at, data_type: timestamp, description: "When the batch was written." }
          - { name: recommendation_id, data_type: string, description: "rec-<sequence>-<a digest of the rest of the row>. `pricetrail prove` takes it." }
          - { name: advised_on, data_type: date, description: "The day of the advice." }
          - { name: valid_until, data_type: date, description: "The last day on which all that it rests on is fresh." }
          - { name: country, data_type: string, description: "The country." }
          - { name: product_key, data_type: string, description: "Our style and colour, as in catalogue." }
          - { name: name, data_type: string, description: "The product's name." }
          - { name: brand, data_type: string, description: "Its brand." }
          - { name: category, data_type: string, description: "Our category." }
          - { name: colour, data_type: string, description: "Its colour." }
          - { name: action, data_type: string, description: "markdown or hold." }
          - { name: currency, data_type: string, description: "The currency of our prices." }
          - { name: price, data_type: numeric, description: "Our price, of the cheapest size." }
          - { name: new_price, data_type: numeric, description: "The advised price of that size. Empty for a hold." }
          - { name: limited_by, data_type: string, description: "margin_floor or greatest_step, if that kept a price above the rule's target." }
          - { name: lowest_price_30d, data_type: numeric, description: "Our lowest price of the previous 30 days, over all sizes. Empty if our history is too short." }
          - { name: market_price, data_type: numeric, description: "The median price of the competitors with stock." }
          - { name: competitor_count, data_type: int64, description: "The competitors with fresh evidence." }
          - { name: marked_down_count, data_type: int64, description: "Those with stock that have marked down." }
          - { name: sold_out_count, data_type: int64, description: "Those that have no size in stock." }
          - { name: rule, data_type: string, description: "The rule's name." }
          - { name: rule_version, data_type: string, description: "A digest of the rule's definition." }
          - { name: rule_definition, data_type: string, description: "That definition." }
          - { name: guards, data_type: string, description: "The guardrails in force in the country, as a JSON object." }
          - { name: snapshot_date, data_type: date, description: "The day of the catalogue that gave our prices and costs." }
          - { name: items, data_type: string, description: "Each of our SKUs with its price, new price and 30-day low, as a JSON array." }
          - { name: evidence, data_type: string, description: "Each competitor's price with its observation, capture, release and match, as a JSON array." }
          - { name: advice_fingerprint, data_type: int64, description: "The same for two days on which the advice and the prices behind it are the same." }
      - name: applied_advice
        description: "Whether a recommendation was applied to one of our SKUs. The latest row for the two counts."
        config: { meta: { files: "ledgers/applied_advice/[!.]*.parquet" } }
        columns:
          - { name: sequence, data_type: int64, description: "The number of the batch that the row came in. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<sequence>." }
          - { name: recorded_at, data_type: timestamp, description: "When the batch was written." }
          - { name: recommendation_id, data_type: string, description: "The recommendation." }
          - { name: product_id, data_type: string, description: "Our own id, as in catalogue." }
          - { name: is_applied, data_type: boolean, description: "Whether it was applied." }
          - { name: applied_on, data_type: date, description: "The first day of the new price." }
          - { name: applied_price, data_type: numeric, description: "The price from that day on, which may not be the advised one." }
      - name: sales
        description: "The units of one of our SKUs that were sold in one country and channel on one day. The latest row for the four counts."
        config: { meta: { files: "ledgers/sales/[!.]*.parquet" } }
        columns:
          - { name: sequence, data_type: int64, description: "The number of the batch that the row came in. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<sequence>." }
          - { name: recorded_at, data_type: timestamp, description: "When the batch was written." }
          - { name: product_id, data_type: string, description: "Our own id, as in catalogue." }
          - { name: country, data_type: string, description: "The country." }
          - { name: sold_on, data_type: date, description: "The day, or the first day of the week." }
          - { name: units, data_type: int64, description: "The units sold, less any returns." }
          - { name: channel, data_type: string, description: "The sales channel, if the import named one. Channels add up." }
      - name: offer_categories
        description: "Puts an offer into one of our categories. An offer's latest row counts. A row with no offer_id is a person's word on all that a site files under their_category, which match then applies."
        config: { meta: { files: "ledgers/offer_categories/[!.]*.parquet" } }
        columns:
          - { name: sequence, data_type: int64, description: "The number of the batch that the row came in. Higher is later." }
          - { name: batch_id, data_type: string, description: "The file that the row came in, as <table>/<sequence>." }
          - { name: recorded_at, data_type: timestamp, description: "When the batch was written." }
          - { name: offer_id, data_type: string, description: "The offer." }
          - { name: site, data_type: string, description: "Its site." }
          - { name: name, data_type: string, description: "Its name." }
          - { name: their_category, data_type: string, description: "The site's own category for it." }
          - { name: category, data_type: string, description: "Our category. Empty if that is unsure, or if we have none for it." }
          - { name: tier, data_type: string, description: "model, person, or match if it is that of the product that it is matched to." }
          - { name: confidence, data_type: numeric, description: "The model's probability." }
          - { name: model_version, data_type: string, description: "The classifier and the embedding model." }
          - { name: actor, data_type: string, description: "The person, on the row of a correction." }
