models:
  - name: int_commits
    description: >-
      The manifests that were complete when the run began. Every other row is read through them,
      so that a collection or a load under way cannot be seen by halves.
    data_tests:
      - grain: { arguments: { columns: [site, manifest] } }
    columns:
      - { name: is_annulled, description: "Whether a clock that ran ahead wrote it before its period had begun." }

  - name: int_manifests
    description: >-
      Those of them that were not annulled.
    data_tests:
      - grain: { arguments: { columns: [site, manifest] } }

  - name: int_runs
    description: >-
      One finished run in one period.
    data_tests:
      - grain: { arguments: { columns: [run_id, period] } }
    columns:
      - { name: recorded_status, description: "The status that was stored with its verdict. Runs of format 1 have none." }
      - { name: accepted_at, description: "When a person released it from quarantine." }
      - name: run_status
        description: "passed, quarantined or accepted."
        data_tests:
          - not_null
          - accepted_values: { arguments: { values: [passed, quarantined, accepted] } }
      - { name: is_counted, description: "Whether its readings reach the marts." }

  - name: int_periods
    description: >-
      One period of one site that has a manifest, with its latest discovery and collection run.
    data_tests:
      - grain: { arguments: { columns: [site, period] } }
    columns:
      - { name: url_manifest, description: "The manifest that commits the period's set of URLs." }
      - { name: discovered_at, description: "When that set was committed." }
      - { name: is_reread, description: "Whether a correction that counts came after its latest collection run." }
      - { name: period_number, description: "Its place among the site's periods, from 1. A missed period has none." }
      - { name: revision, description: "Changes with each manifest of the period." }

  - name: int_edits
    description: >-
      One period that was listed under other rules than the one before, or one page that left or
      came in it by the site's own doing. Any other page that left or came then is the edit's doing.
    data_tests:
      - grain: { arguments: { columns: [site, period, kind, page_path] } }

  - name: int_due_sites
    description: >-
      One site that has a period with manifests which the incremental models have not seen.
    data_tests:
      - grain: { arguments: { columns: [site] } }
    columns:
      - { name: due_from, description: "The first day from which its rows are built again." }

  - name: int_holds
    description: >-
      One row that something contradicted, as it now stands.
    data_tests:
      - grain: { arguments: { columns: [observation_id] } }

  - name: int_comparisons
    description: >-
      One change of an offer that was found by reading two releases' pages with one parser.
    data_tests:
      - grain: { arguments: { columns: [change, offer_id, capture_id] } }

  - name: int_readings
    description: >-
      One reading whose run passed or was accepted.
    data_tests:
      - grain: { arguments: { columns: [capture_id, manifest] } }
    columns:
      - { name: original_release, description: "The release of the capture's first reading that counts." }
      - { name: is_corrected, description: "Whether it replaces an earlier reading that counted." }
      - { name: is_suspect, description: "Whether it is doubted, or has a row that is held or rejected." }
      - name: is_current
        description: >-
          Whether it stands for its request. It is the latest reading that counts of the last attempt
          that is not doubted, or else of the last that has offers, or else of the last.

  - name: int_pages
    description: >-
      One page that was listed or read in a period, together with its continuations and API calls.
      A live capture stands before an import.
    data_tests:
      - grain: { arguments: { columns: [site, period, page_path] } }
    columns:
      - { name: is_listed, description: "Whether discovery listed it." }
      - { name: is_listing, description: "Whether it leads to other pages." }
      - { name: has_unread_links, description: "Whether a page that it leads to has no reading that counts." }
      - { name: redirects_to, description: "The page_path that answered for it, if another did." }
      - { name: is_absorbed, description: "Whether that is another of the period's pages, so that its own rows are left out." }
      - name: page_state
        description: "complete, gone, or incomplete if any part is unread, failed or suspect. A page that redirects to another of the period's pages is gone."
        data_tests:
          - not_null
          - accepted_values: { arguments: { values: [complete, gone, incomplete] } }

  - name: int_sightings
    description: >-
      The one observation that stands for an offer in a period: not held, from a current
      reading, the offer's own page before a listing, and a live capture before an import. One in
      conflict stands only where there is no other, as a sign that the offer has not vanished.
    data_tests:
      - grain: { arguments: { columns: [offer_id, period] } }
    columns:
      - { name: source_page_path, description: "The page that it was read from." }
      - { name: is_page_partial, description: "Whether that page may have other offers, which are unread or held." }
      - { name: landing_path, description: "Its page_path after any redirect." }

  - name: int_offer_months
    description: >-
      One offer in one month, as it was last seen. period_start is the month's first day.
      Questions about all history read this, and not every observation.
    data_tests:
      - grain: { arguments: { columns: [offer_id, period_start] } }
    columns:
      - { name: first_period_start, description: "The first day of the first period in which it was seen." }
      - { name: last_period, description: "The last period in which it was seen." }
      - { name: last_period_start, description: "That period's first day." }
      - { name: period_count, description: "The number of periods in which it was seen." }

  - name: int_offer_ends
    description: >-
      One row of int_offer_months whose offer was not seen in the next month. Each offer's last row is
      among these, which spares reading its description in every month of its life.
    data_tests:
      - grain: { arguments: { columns: [offer_id, period_start] } }

  - name: int_offer_spans
    description: >-
      One row of int_offer_ends, with the offer's first period and its number of periods until then.
    data_tests:
      - grain: { arguments: { columns: [offer_id, period_start] } }

  - name: int_offer_links
    description: >-
      One new offer that continues an earlier one. Both have the same departure date. Either the old
      page redirected to the new, or each was the only offer of its period with one SKU (or one name,
      brand and end of path) and one variant, or with one page, colour and size. If the new page was collected beside the old, a
      redirect links only offers of one name.
    data_tests:
      - grain: { arguments: { columns: [offer_id] } }
    columns:
      - { name: previous_offer_id, description: "The offer that it continues." }
      - name: linked_by
        description: "origin, redirect, sku, name or variant."
        data_tests:
          - not_null
          - accepted_values: { arguments: { values: [origin, redirect, sku, name, variant] } }

  - name: int_offer_chains
    description: >-
      One offer that continues another or is continued.
    data_tests:
      - grain: { arguments: { columns: [offer_id] } }
    columns:
      - { name: history_id, description: "Joins observations across changes of URL: the offer_id with which the history began." }
      - { name: move_count, description: "The number of links between it and the first offer." }

  - name: int_outranked_sightings
    description: >-
      One sighting of an offer that is on sale at once with an older one of its chain. The older
      keeps the history.
    data_tests:
      - grain: { arguments: { columns: [offer_id, period] } }

  - name: int_histories
    description: >-
      One offer in one period, with its history_id and without conflicts. Every fact about offers
      starts here.
    data_tests:
      - grain: { arguments: { columns: [history_id, period] } }

  - name: int_period_totals
    description: >-
      The counts of one period that has pages.
    data_tests:
      - grain: { arguments: { columns: [site, period] } }
    columns:
      - { name: page_count, description: "The number of pages listed or read." }
      - { name: read_page_count, description: "How many of them were read completely, or are gone." }
      - { name: conflict_count, description: "The number of offers left out for a conflict." }
      - { name: price_fill, description: "The share of offers that have a price." }
      - { name: regular_price_fill, description: "The share of offers that have a regular_price." }
      - { name: name_fill, description: "The share of offers that have a name." }
      - { name: brand_fill, description: "The share of offers that have a brand." }
      - { name: sku_fill, description: "The share of offers that have a sku." }
      - { name: gtin_fill, description: "The share of offers that have a gtin." }
      - { name: departure_date_fill, description: "The share of offers that have a departure_date." }
