unit_tests:
  - name: a_from_price_is_not_compared_with_an_exact_one
    model: fct_competitor__price_history
    description: >-
      Nor is the price of a room with that of a person.
    given:
      - input: ref('int_histories')
        format: csv
        rows: |
          history_id,period_start,captured_at,price,currency,price_basis,price_unit
          a,2027-01-04,2027-01-04,100,EUR,exact,person
          a,2027-01-11,2027-01-11,80,EUR,from,person
          a,2027-01-18,2027-01-18,90,EUR,exact,person
          a,2027-01-25,2027-01-25,180,EUR,exact,room
    expect:
      format: csv
      rows: |
        price,previous_price,lowest_price_30d
        100,,
        80,,
        90,100,100
        180,,

  - name: currencies_are_never_mixed
    model: fct_competitor__price_history
    given:
      - input: ref('int_histories')
        format: csv
        rows: |
          history_id,period_start,captured_at,price,currency,price_basis,price_unit
          a,2027-01-04,2027-01-04,100,EUR,exact,item
          a,2027-01-11,2027-01-11,95,CHF,exact,item
          a,2027-01-18,2027-01-18,99,EUR,exact,item
    expect:
      format: csv
      rows: |
        price,previous_price,lowest_price_30d
        100,,
        95,,
        99,100,100

  - name: the_lowest_price_is_of_the_30_days_before
    model: fct_competitor__price_history
    description: >-
      The last row is also too late to be compared with any other.
    given:
      - input: ref('int_histories')
        format: csv
        rows: |
          history_id,period_start,captured_at,price
          a,2027-01-01,2027-01-01,10
          a,2027-01-31,2027-01-31,30
          a,2027-02-01,2027-02-01,20
          a,2027-09-01,2027-09-01,40
    expect:
      format: csv
      rows: |
        price,previous_price,lowest_price_30d,price_count_30d
        10,,,0
        30,10,10,1
        20,30,30,1
        40,,,0

  - name: a_missed_period_is_not_carried_forward
    model: fct_competitor__price_history
    given:
      - input: ref('int_histories')
        format: csv
        rows: |
          history_id,period_start,captured_at,price
          a,2027-01-04,2027-01-04,10
          a,2027-01-18,2027-01-18,12
    expect:
      format: csv
      rows: |
        period_start,previous_period_start
        2027-01-04,
        2027-01-18,2027-01-04

  - name: a_parser_change_is_not_a_price_change
    model: fct_competitor__price_changes
    given:
      - input: ref('int_comparisons')
        format: csv
        rows: |
          change,offer_id,capture_id,previous_release,previous_period_start,previous_price
          price,compared,c,v1,2027-01-04,160
          price,compared-with-another,c,v1,2026-12-28,160
          price,renamed,c,v1,2027-01-04,40
      - input: ref('fct_competitor__price_history')
        format: csv
        rows: |
          offer_id,capture_id,period_start,price,previous_price,release,previous_release,previous_period_start
          cut,c,2027-01-11,80,100,v1,v1,2027-01-04
          same,c,2027-01-11,80,80,v1,v1,2027-01-04
          first,c,2027-01-11,80,,v1,,
          reparsed,c,2027-01-11,80,100,v2,v1,2027-01-04
          compared,c,2027-01-11,80,100,v2,v1,2027-01-04
          compared-with-another,c,2027-01-11,80,100,v2,v1,2027-01-04
          renamed,c,2027-01-11,80,,v2,,
    expect:
      format: csv
      rows: |
        offer_id,price_change,change_ratio
        cut,-20,-0.2
        compared,-80,-0.5
        renamed,40,1

  - name: markdown_depth_is_shown_against_both_references
    model: fct_competitor__markdowns
    given:
      - input: ref('fct_competitor__price_history')
        format: csv
        rows: |
          offer_id,price,regular_price,lowest_price_30d
          real,60,100,80
          sham,60,100,60
          none,60,60,60
    expect:
      format: csv
      rows: |
        offer_id,markdown_depth,depth_30d
        real,0.4,0.25
        sham,0.4,0

  - name: the_original_of_a_correction_stays_reachable
    model: fct_competitor__corrections
    given:
      - input: ref('int_readings')
        format: csv
        rows: |
          capture_id,manifest,release,is_current
          c,1,v1,false
          c,2,v2,true
      - input: ref('stg_observations')
        format: csv
        rows: |
          capture_id,manifest,offer_id,observation_id,price,is_conflict
          c,1,a,a1,1.29,false
          c,1,b,b1,5,false
          c,2,a,a2,1290,false
    expect:
      format: csv
      rows: |
        observation_id,price,corrected_release,corrected_price,is_withdrawn
        a1,1.29,v2,1290,false
        b1,5,v2,,true

  - name: a_departure_leads_back_to_its_capture_and_release
    model: fct_competitor__departures
    description: >-
      10 January 2027 is a Sunday, and weeks start on Monday.
    given:
      - input: ref('int_histories')
        format: csv
        rows: |
          observation_id,capture_id,release,period_start,captured_at,departure_date
          o1,c1,v3,2027-01-10,2027-01-10 23:30:00,2027-01-20
          o2,c2,v3,2027-01-10,2027-01-10 23:30:00,
    expect:
      format: csv
      rows: |
        observation_id,capture_id,release,week_start,lead_days
        o1,c1,v3,2027-01-04,10

  - name: a_price_leads_back_to_its_capture_and_release
    model: fct_competitor__prices
    given:
      - input: ref('int_histories')
        format: csv
        rows: |
          observation_id,capture_id,release,departure_date
          o1,c1,v3,2027-01-20
          o2,c2,v3,
    expect:
      format: csv
      rows: |
        observation_id,capture_id,release
        o2,c2,v3

  - name: a_week_counts_each_offer_once_within_its_currency
    model: fct_competitor__market_weeks
    given:
      - input: ref('int_histories')
        format: csv
        rows: |
          history_id,period_start,captured_at,price,regular_price,currency
          a,2027-01-04,2027-01-04,99,,EUR
          a,2027-01-10,2027-01-10,10,20,EUR
          b,2027-01-10,2027-01-10,30,,EUR
          c,2027-01-10,2027-01-10,500,,SEK
          a,2027-01-11,2027-01-11,15,,EUR
    expect:
      format: csv
      rows: |
        period_start,currency,offer_count,median_price,markdown_share
        2027-01-04,EUR,2,10,0.5
        2027-01-04,SEK,1,500,0
        2027-01-11,EUR,1,15,0

  - name: a_site_appears_under_its_latest_alias
    model: dim_sites
    given:
      - input: ref('int_manifests')
        format: csv
        rows: |
          site,manifest,site_alias
          a,1,
          a,2,Competitor A
          b,1,
    expect:
      format: csv
      rows: |
        site,site_name
        a,Competitor A
        b,b
