models:
  - name: int_changes
    description: >-
      One change of any kind at any site, with its offer's name at the time.
    data_tests:
      - grain: { arguments: { columns: [history_id, period, change] } }

  - name: fct_competitor__departures
    description: >-
      One departure in one period, at the price then asked. A period in which it was not read has
      no row.
    data_tests:
      - grain: { arguments: { columns: [offer_id, period] } }
      - traceable
    columns:
      - { name: week_start, description: "The Monday of the week." }
      - { name: lead_days, description: "The days from the capture to the departure." }

  - name: fct_competitor__prices
    description: >-
      One product variant, or other offer without a departure date, in one period. A period in
      which it was not read has no row.
    data_tests:
      - grain: { arguments: { columns: [offer_id, period] } }
      - traceable

  - name: fct_competitor__price_history
    description: >-
      One priced offer in one period, beside the earlier prices of its history in the same
      currency, basis and unit.
    data_tests:
      - grain: { arguments: { columns: [history_id, period] } }
      - traceable
    columns:
      - { name: lowest_price_30d, description: "The lowest price observed in the 30 days before the day of capture." }
      - { name: price_count_30d, description: "The number of prices that it is the lowest of." }
      - { name: previous_period_start, description: "The first day of the period of previous_price. Periods between the two had no such price." }
      - { name: previous_price, description: "The last price before this one, at most memory_days earlier." }
      - { name: previous_release, description: "The release that read previous_price." }
      - { name: previous_observation_id, description: "The observation of previous_price." }

  - name: fct_competitor__price_changes
    description: >-
      One price that differs from the one before it, where the same release read both.
    data_tests:
      - grain: { arguments: { columns: [history_id, period] } }
      - traceable
    columns:
      - { name: price_change, description: "price less previous_price." }
      - { name: change_ratio, description: "price_change as a share of previous_price." }

  - name: fct_competitor__markdowns
    description: >-
      One offer in one period in which its price is below its struck-out price.
    data_tests:
      - grain: { arguments: { columns: [offer_id, period] } }
      - traceable
    columns:
      - { name: markdown_depth, description: "The reduction as a share of regular_price." }
      - { name: depth_30d, description: "The reduction as a share of lowest_price_30d. At or below zero in its first period, a markdown is no real one. Later, its own price is the lowest." }

  - name: fct_competitor__held_rows
    description: >-
      One row of a current reading that something contradicted. It is in no other mart unless it has
      been released.
    data_tests:
      - grain: { arguments: { columns: [observation_id] } }

  - name: fct_competitor__corrections
    description: >-
      One observation that counted until a later reading replaced it, beside what stands now.
    data_tests:
      - grain: { arguments: { columns: [observation_id, manifest] } }
      - traceable
    columns:
      - { name: corrected_release, description: "The release of the capture's current reading." }
      - { name: corrected_observation_id, description: "The observation of the same offer in that reading." }
      - { name: corrected_price, description: "Its price." }
      - { name: corrected_currency, description: "Its currency." }
      - { name: is_withdrawn, description: "Whether the current reading lacks the offer." }

  - name: fct_competitor__new_offers
    description: >-
      One offer that is seen for the first time, continues no other, and would have been seen in
      an earlier period had it been there.
    data_tests:
      - grain: { arguments: { columns: [offer_id] } }
      - traceable
    columns:
      - { name: absent_period, description: "The latest period that showed its absence." }
      - { name: is_parser_change, description: "Whether different releases read the page with and without it, so that the site may not have changed." }

  - name: fct_competitor__vanished_offers
    description: >-
      One offer in the first period that shows its absence before its departure date. The price
      and the evidence are those of its last observation.
    data_tests:
      - grain: { arguments: { columns: [offer_id, period] } }
      - traceable
    columns:
      - name: cause
        description: "page_gone, not_on_page or left_discovery."
        data_tests:
          - not_null
          - accepted_values: { arguments: { values: [page_gone, not_on_page, left_discovery] } }
      - { name: absent_capture_id, description: "The capture that shows its absence. A discovery has none." }
      - { name: absent_at, description: "When its absence was seen." }

  - name: fct_competitor__stock_changes
    description: >-
      One style and colour, or one departure, whose last size or room sold out or whose first came
      back. The offer is one of those.
    data_tests:
      - grain: { arguments: { columns: [observation_id] } }
      - traceable

  - name: int_last_prices
    description: >-
      One observation with no price, such as of a sold-out departure, whose offer had one before.
    data_tests:
      - grain: { arguments: { columns: [observation_id] } }
    columns:
      - { name: last_price, description: "The offer's last price, where it now shows none." }
      - { name: last_price_observation_id, description: "What proves that price." }

  - name: fct_competitor__coverage
    description: >-
      One period of one site, from its first to the archive's latest commit, missed ones included.
    data_tests:
      - grain: { arguments: { columns: [site, period] } }
    columns:
      - { name: page_coverage, description: "read_page_count as a share of page_count." }
      - name: coverage
        description: "complete, partial, blocked, quarantined, open or missing."
        data_tests:
          - not_null
          - accepted_values: { arguments: { values: [complete, partial, blocked, quarantined, open, missing] } }

  - name: fct_competitor__market_weeks
    description: >-
      One site's prices in one week, category, currency, basis and unit. period_start is the
      Monday, and each offer counts once, at its last price of the week.
    data_tests:
      - grain: { arguments: { columns: [site, period_start, country, category, currency, price_basis, price_unit] } }
    columns:
      - { name: lowest_price, description: "The lowest price." }
      - { name: median_price, description: "The middle price, or the lower of the two in the middle." }
      - { name: highest_price, description: "The highest price." }
      - { name: markdown_share, description: "The share of offers below their struck-out price." }

  - name: dim_sites
    description: >-
      One site, as its latest manifest describes it.
    data_tests:
      - grain: { arguments: { columns: [site] } }
    columns:
      - { name: site_name, description: "Its alias, or else its name in the registry." }
      - { name: is_retired, description: "Whether its file is gone or says `retired`." }
      - { name: is_own, description: "Whether the site is ours, and so no competitor." }

  - name: dim_urls
    description: >-
      One request that a site's latest discovery listed. It is the URL snapshot: each run overwrites
      it whole. Two POST requests can share a URL.
    data_tests:
      - grain: { arguments: { columns: [capture_id] } }

  - name: dim_releases
    description: >-
      One release of a site's parser.
    data_tests:
      - grain: { arguments: { columns: [site, release] } }
    columns:
      - { name: published_at, description: "When it was published." }
      - { name: is_latest, description: "Whether the release log ends with it." }

  - name: int_offer_states
    description: >-
      One offer, with what dim_offers says of it beyond its last sighting.
    data_tests:
      - grain: { arguments: { columns: [offer_id] } }
    columns:
      - { name: last_month, description: "The first day of the last month in which it was seen." }

  - name: dim_offers
    description: >-
      One offer, as it was last seen.
    data_tests:
      - grain: { arguments: { columns: [offer_id] } }
      - traceable
    columns:
      - name: offer_status
        description: "on_offer in the site's latest period; else moved to another URL, vanished, departed, or unseen for lack of evidence, as when a new parser gives it another id."
        data_tests:
          - not_null
          - accepted_values: { arguments: { values: [on_offer, moved, vanished, departed, unseen] } }
