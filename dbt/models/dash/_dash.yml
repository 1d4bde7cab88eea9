models:
  - name: dash_sites
    description: >-
      One site, with the coverage and the changes of its latest period.
    config: { meta: { sorted_by: [site] } }
    data_tests:
      - grain: { arguments: { columns: [site] } }
    columns:
      - { name: price_drop_count, description: Prices that fell in its latest period. }
      - { name: price_rise_count, description: Prices that rose in it. }
      - { name: new_count, description: Offers that arrived in it. }
      - { name: vanished_count, description: Offers that went in it. }
      - { name: sell_out_count, description: Styles and departures that sold out in it. }
      - { name: restock_count, description: Those that came back into stock. }
      - { name: markdown_count, description: Offers below their struck-out price in it. }

  - name: dash_inputs
    description: >-
      One site or ledger, and how much of it the warehouse holds. A publication records this, so
      that it is not taken for current once the archive has more.
    config: { meta: { sorted_by: [input, site] } }
    data_tests:
      - grain: { arguments: { columns: [input, site] } }
    columns:
      - { name: head, description: "The site's last manifest, or the ledger's last batch." }

  - name: dash_attention
    description: >-
      One kind of trouble on one site, with the latest period that has it.
    config: { meta: { sorted_by: [urgency, site] } }
    data_tests:
      - grain: { arguments: { columns: [site, concern] } }
    columns:
      - name: concern
        description: A block in force (blocked), a run that waits (quarantined), rows that wait (held), a recent gap (missing), or matched prices that are far from ours (implausible).
      - { name: urgency, description: "The order of the concerns, from 1." }

  - name: dash_held
    description: >-
      One row that is held, and waits for a person.
    config: { meta: { sorted_by: [site, cause, period_start, observation_id] } }
    data_tests:
      - grain: { arguments: { columns: [observation_id] } }

  - name: dash_coverage
    description: >-
      One period of one site, with its counts and fill rates.
    config: { meta: { sorted_by: [site, period_start, period] } }
    data_tests:
      - grain: { arguments: { columns: [site, period] } }

  - name: dash_runs
    description: >-
      One finished run in one period, with its findings.
    config: { meta: { sorted_by: [site, period_start, run_id] } }
    data_tests:
      - grain: { arguments: { columns: [run_id, period] } }
    columns:
      - { name: status, description: "How it went, as `pricetrail runs list` says." }

  - name: dash_releases
    description: >-
      One release of a site's parser.
    config: { meta: { sorted_by: [site, published_at, release] } }
    data_tests:
      - grain: { arguments: { columns: [site, release] } }

  - name: dash_offers
    description: >-
      One offer as it was last seen. A trip's departures, or a product's variants, stand together.
    config: { meta: { sorted_by: [site, page_path, departure_date, variant, offer_id], group_rows: 2048, is_large: true } }
    data_tests:
      - grain: { arguments: { columns: [offer_id] } }

  - name: dash_history
    description: >-
      One offer in one period. Within a part, a history's rows stand together, and so do a trip's.
    config: { meta: { sorted_by: [part_start, site, series, departure_date, history_id, period_start, period], group_rows: 4096, is_large: true } }
    data_tests:
      - grain: { arguments: { columns: [history_id, period] } }

  - name: dash_former_series
    description: >-
      One series under which dash_history has earlier sightings of a trip or a variant, since its URL has changed.
    config: { meta: { sorted_by: [site, series, former_series] } }
    data_tests:
      - grain: { arguments: { columns: [site, series, former_series] } }
    columns:
      - { name: former_series, description: "The series that it had." }

  - name: int_parts
    description: >-
      One site in one part of the views that are published in parts, with all that its rows there depend on.
    config: { materialized: table }
    data_tests:
      - grain: { arguments: { columns: [site, part_start] } }
    columns:
      - { name: part_start, description: "The first day of the row's month, or in its site's latest month that of its week." }
      - { name: manifest_count, description: "The number of the site's manifests of these and earlier periods." }

  - name: dash_changes
    description: >-
      One price move, arrival, loss, sell-out or restock at a competitor, which no change of parser can explain.
      Where the offer showed no price, previous_price is its last one.
    config: { meta: { sorted_by: [part_start, site, period_start, change, offer_id], is_large: true } }
    data_tests:
      - grain: { arguments: { columns: [history_id, period, change] } }
    columns:
      - name: change
        description: "price_drop, price_rise, new, vanished, sell_out or restock; among the latest changes, markdown too."
        data_tests:
          - not_null
          - accepted_values: { arguments: { values: [price_drop, price_rise, new, vanished, sell_out, restock] } }

  - name: dash_latest_changes
    description: >-
      One change or markdown of its site's latest period. A markdown's previous price is the struck-out one.
    config: { meta: { sorted_by: [change, change_rank] } }
    data_tests:
      - grain: { arguments: { columns: [offer_id, change] } }
    columns:
      - { name: change_rank, description: "Its place among the changes of its kind, the largest first." }

  - name: dash_index_slices
    description: >-
      One slice of the price index, on the last day that has a figure.
    config: { meta: { sorted_by: [country, dimension, member] } }
    data_tests:
      - grain: { arguments: { columns: [country, dimension, member] } }

  - name: dash_market
    description: >-
      Weekly price levels under site_name alone. No id or URL gives away a site that has an alias.
    config: { meta: { sorted_by: [site_name, week_start, category] } }
    data_tests:
      - not_null: { arguments: { column_name: site_name } }

unit_tests:
  - name: a_lifted_block_is_a_gap_and_an_old_gap_is_no_news
    model: dash_attention
    given:
      - { input: "ref('dash_held')", rows: [] }
      - { input: "ref('int_runs')", rows: [] }
      - { input: "ref('int_days')", rows: [] }
      - input: ref('fct_matched_prices')
        format: csv
        rows: |
          site,period,period_start,is_implausible
          a,2027-06-01,2027-06-01,false
          b,2027-06-01,2027-06-01,true
      - input: ref('dim_sites')
        format: csv
        rows: |
          site,is_blocked,last_period
          a,true,2027-06-01
          b,false,2027-06-01
      - input: ref('fct_competitor__coverage')
        format: csv
        rows: |
          site,period,period_start,coverage
          a,2027-06-01,2027-06-01,blocked
          b,2027-01-01,2027-01-01,missing
          b,2027-01-02,2027-01-02,quarantined
          b,2027-05-30,2027-05-30,missing
          b,2027-05-31,2027-05-31,blocked
          b,2027-06-01,2027-06-01,complete
    expect:
      format: csv
      rows: |
        concern,site,period,period_count
        blocked,a,2027-06-01,1
        quarantined,b,2027-01-02,1
        missing,b,2027-05-31,2
        implausible,b,2027-06-01,1

  - name: a_run_of_format_1_gets_the_status_that_its_rows_show
    model: dash_runs
    given:
      - { input: "ref('dim_sites')", rows: [{ site: s, last_period_start: 2027-01-04 }] }
      - { input: "ref('stg_events')", rows: [{ run_id: unfetched, kind: fetch_failed }] }
      - input: ref('int_period_totals')
        rows: [{ site: s, period: W3, offer_count: 0, conflict_count: 0 }]
      - input: ref('int_manifests')
        format: csv
        rows: |
          site,period,run_id,capture_count,reading_count,url_count,is_discovery_complete
          s,W1,fine,1,1,1,true
          s,W2,unfetched,0,0,1,true
          s,W3,priceless,1,1,1,true
          s,W4,partial,1,1,1,false
      - input: ref('int_runs')
        format: csv
        rows: |
          site,period,period_start,run_id,kind,ending,run_status,is_counted,recorded_status
          s,W1,2027-01-04,fine,collection,done,passed,true,
          s,W2,2027-01-04,unfetched,collection,done,passed,true,
          s,W3,2027-01-04,priceless,collection,done,passed,true,
          s,W4,2027-01-04,partial,collection,done,passed,true,
          s,W5,2027-01-04,released,collection,done,accepted,true,
          s,W6,2027-01-04,recorded,collection,done,passed,true,capped
    expect:
      format: csv
      rows: |
        run_id,status
        fine,ok
        unfetched,incomplete
        priceless,incomplete
        partial,incomplete
        released,accepted
        recorded,capped

exposures:
  - name: dashboard
    type: dashboard
    description: Reads the views as the Parquet files that `pricetrail transform` publishes.
    owner: { name: Pricetrail }
    depends_on:
      - ref('dash_sites')
      - ref('dash_inputs')
      - ref('dash_coverage')
      - ref('dash_runs')
      - ref('dash_releases')
      - ref('dash_offers')
      - ref('dash_history')
      - ref('dash_former_series')
      - ref('dash_changes')
      - ref('dash_latest_changes')
      - ref('dash_attention')
      - ref('dash_held')
      - ref('dash_index_slices')

  - name: market_report
    type: analysis
    description: Notebooks and reports for readers who should not learn which competitor is which.
    owner: { name: Pricetrail }
    depends_on:
      - ref('dash_market')
