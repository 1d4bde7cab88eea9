unit_tests:
  - name: an_offer_vanishes_only_on_evidence
    model: fct_competitor__vanished_offers
    description: >-
      Offers that stay, move, are in conflict, stand on an unread page or are held elsewhere do not.
    given:
      - input: ref('fct_competitor__held_rows')
        format: csv
        rows: |
          period,against_observation_id,hold_state
          W2,99,held
      - { input: "ref('int_edits')", rows: [] }
      - { input: "ref('int_comparisons')", rows: [] }
      - input: ref('int_periods')
        format: csv
        rows: |
          site,period,period_start,period_number,discovered_at,is_discovery_complete
          s,W1,2027-01-04,1,2027-01-04,true
          s,W2,2027-01-11,2,2027-01-11,true
      - input: ref('int_sightings')
        format: csv
        rows: |
          offer_id,period,is_conflict
          conflict,W2,true
      - input: ref('int_pages')
        format: csv
        rows: |
          site,period,page_path,page_state
          s,W2,/gone,gone
          s,W2,/read,complete
          s,W2,/unread,incomplete
      - input: ref('int_histories')
        format: csv
        rows: |
          site,period,period_start,offer_id,history_id,observation_id,source_page_path,is_own_page
          s,W1,2027-01-04,gone,gone,1,/gone,true
          s,W1,2027-01-04,held,held,99,/old,true
          s,W1,2027-01-04,dropped,dropped,2,/read,true
          s,W1,2027-01-04,unlisted,unlisted,3,/unlisted,true
          s,W1,2027-01-04,unread,unread,4,/unread,true
          s,W1,2027-01-04,conflict,conflict,5,/read,true
          s,W1,2027-01-04,stays,stays,6,/read,true
          s,W2,2027-01-11,stays,stays,7,/read,true
          s,W1,2027-01-04,old,old,8,/gone,true
          s,W2,2027-01-11,new,old,9,/read,true
    expect:
      format: csv
      rows: |
        offer_id,period,cause
        gone,W2,page_gone
        dropped,W2,not_on_page
        unlisted,W2,left_discovery

  - name: a_partial_discovery_puts_off_the_vanishing
    model: fct_competitor__vanished_offers
    description: >-
      It is reported once, in the first period that shows it.
    given:
      - { input: "ref('fct_competitor__held_rows')", rows: [] }
      - { input: "ref('int_edits')", rows: [] }
      - { input: "ref('int_comparisons')", rows: [] }
      - input: ref('int_periods')
        format: csv
        rows: |
          site,period,period_start,period_number,discovered_at,is_discovery_complete
          s,W1,2027-01-04,1,2027-01-04,true
          s,W2,2027-01-11,2,2027-01-11,false
          s,W3,2027-01-18,3,2027-01-18,true
          s,W4,2027-01-25,4,2027-01-25,true
      - { input: "ref('int_sightings')", rows: [] }
      - { input: "ref('int_pages')", rows: [] }
      - input: ref('int_histories')
        format: csv
        rows: |
          site,period,period_start,offer_id,history_id,observation_id,source_page_path,is_own_page
          s,W1,2027-01-04,a,a,1,/a,true
    expect:
      format: csv
      rows: |
        offer_id,period,last_period
        a,W3,W1

  - name: a_departure_whose_date_has_passed_does_not_vanish
    model: fct_competitor__vanished_offers
    given:
      - { input: "ref('fct_competitor__held_rows')", rows: [] }
      - { input: "ref('int_edits')", rows: [] }
      - { input: "ref('int_comparisons')", rows: [] }
      - input: ref('int_periods')
        format: csv
        rows: |
          site,period,period_start,period_number,discovered_at,is_discovery_complete
          s,W1,2027-01-04,1,2027-01-04,true
          s,W2,2027-01-11,2,2027-01-11,true
      - { input: "ref('int_sightings')", rows: [] }
      - input: ref('int_pages')
        format: csv
        rows: |
          site,period,page_path,page_state
          s,W2,/trip,complete
      - input: ref('int_histories')
        format: csv
        rows: |
          site,period,period_start,offer_id,history_id,observation_id,source_page_path,is_own_page,departure_date
          s,W1,2027-01-04,left,left,1,/trip,true,2027-01-09
          s,W1,2027-01-04,today,today,2,/trip,true,2027-01-11
          s,W1,2027-01-04,withdrawn,withdrawn,3,/trip,true,2027-06-01
    expect:
      format: csv
      rows: |
        offer_id
        withdrawn

  - name: an_offer_may_have_moved_to_an_unread_listing
    model: fct_competitor__vanished_offers
    description: >-
      The second listing is read again only in W3.
    given:
      - { input: "ref('fct_competitor__held_rows')", rows: [] }
      - { input: "ref('int_edits')", rows: [] }
      - { input: "ref('int_comparisons')", rows: [] }
      - input: ref('int_periods')
        format: csv
        rows: |
          site,period,period_start,period_number,discovered_at,is_discovery_complete
          s,W1,2027-01-04,1,2027-01-04,true
          s,W2,2027-01-11,2,2027-01-11,true
          s,W3,2027-01-18,3,2027-01-18,true
      - { input: "ref('int_sightings')", rows: [] }
      - input: ref('int_pages')
        format: csv
        rows: |
          site,period,page_path,page_state,is_listing
          s,W1,/list2,complete,true
          s,W2,/list1,complete,true
          s,W2,/list2,incomplete,false
          s,W3,/list1,complete,true
          s,W3,/list2,complete,true
      - input: ref('int_histories')
        format: csv
        rows: |
          site,period,period_start,offer_id,history_id,observation_id,source_page_path,is_own_page
          s,W1,2027-01-04,a,a,1,/list1,false
    expect:
      format: csv
      rows: |
        offer_id,period
        a,W3

  - name: an_offer_is_new_only_if_it_was_absent_before
    model: fct_competitor__new_offers
    given:
      - { input: "ref('int_edits')", rows: [] }
      - { input: "ref('int_comparisons')", rows: [] }
      - input: ref('int_periods')
        format: csv
        rows: |
          site,period,period_start,period_number,is_discovery_complete,ending
          s,W1,2027-01-04,1,true,done
          s,W2,2027-01-11,2,true,done
      - input: ref('int_pages')
        format: csv
        rows: |
          site,period,page_path,page_state,release
          s,W1,/read,complete,v1
          s,W1,/unread,incomplete,
      - input: ref('int_offer_spans')
        format: csv
        rows: |
          offer_id,first_period_start
          founding,2027-01-04
          added,2027-01-11
          reparsed,2027-01-11
          listed,2027-01-11
          overlooked,2027-01-11
          moved,2027-01-11
      - input: ref('int_histories')
        format: csv
        rows: |
          site,period_start,offer_id,history_id,source_page_path,release
          s,2027-01-04,founding,founding,/read,v1
          s,2027-01-11,added,added,/read,v1
          s,2027-01-11,reparsed,reparsed,/read,v2
          s,2027-01-11,listed,listed,/new,v1
          s,2027-01-11,overlooked,overlooked,/unread,v1
          s,2027-01-11,moved,founding,/new,v1
    expect:
      format: csv
      rows: |
        offer_id,is_parser_change
        added,false
        reparsed,true
        listed,false

  - name: an_edit_of_the_rules_makes_no_offer_vanish
    model: fct_competitor__vanished_offers
    description: >-
      In W2 the rules drop one page, and the site another. A third is listed, not read, and leaves
      in W3.
    given:
      - { input: "ref('fct_competitor__held_rows')", rows: [] }
      - { input: "ref('int_comparisons')", rows: [] }
      - input: ref('int_edits')
        format: csv
        rows: |
          site,period,period_number,kind,page_path
          s,W2,2,rules_edited,
          s,W2,2,page_left,/left
      - input: ref('int_periods')
        format: csv
        rows: |
          site,period,period_start,period_number,discovered_at,is_discovery_complete
          s,W1,2027-01-04,1,2027-01-04,true
          s,W2,2027-01-11,2,2027-01-11,true
          s,W3,2027-01-18,3,2027-01-18,true
      - { input: "ref('int_sightings')", rows: [] }
      - input: ref('int_pages')
        rows: [{ site: s, period: W2, page_path: /late, page_state: incomplete, is_listed: true }]
      - input: ref('int_histories')
        format: csv
        rows: |
          site,period,period_start,offer_id,history_id,observation_id,source_page_path,is_own_page
          s,W1,2027-01-04,dropped,dropped,1,/dropped,true
          s,W1,2027-01-04,left,left,2,/left,true
          s,W1,2027-01-04,late,late,3,/late,true
    expect:
      format: csv
      rows: |
        offer_id,period
        left,W2
        late,W3

  - name: a_missed_period_is_missing
    model: fct_competitor__coverage
    description: >-
      The daily site has stopped. The day of the latest commit is not over, so it is not missed
      yet.
    given:
      - input: ref('int_period_totals')
        format: csv
        rows: |
          site,period,page_count,read_page_count,has_unread_links
          w,2026-W52,2,2,false
          w,2027-W01,2,1,false
      - input: ref('int_periods')
        format: csv
        rows: |
          site,cadence,period,period_start,period_end,period_number,committed_at,run_status,ending,is_discovery_complete,is_reread
          w,weekly,2026-W52,2026-12-21,2026-12-27,1,2026-12-21,passed,done,true,false
          w,weekly,2027-W01,2027-01-04,2027-01-10,2,2027-01-05,passed,done,true,false
          d,daily,2027-01-02,2027-01-02,2027-01-02,1,2027-01-02,quarantined,done,false,false
          d,daily,2027-01-03,2027-01-03,2027-01-03,2,2027-01-03,passed,blocked,true,false
    expect:
      format: csv
      rows: |
        period,coverage,page_coverage
        2026-W52,complete,1
        2026-W53,missing,
        2027-W01,partial,0.5
        2027-01-02,quarantined,
        2027-01-03,blocked,
        2027-01-04,missing,

  - name: a_quarantined_period_that_was_read_again_is_covered
    model: fct_competitor__coverage
    given:
      - input: ref('int_period_totals')
        format: csv
        rows: |
          site,period,page_count,read_page_count,is_corrected
          held,2027-01-04,2,0,false
          reread,2027-01-04,2,2,false
      - input: ref('int_periods')
        format: csv
        rows: |
          site,cadence,period,period_start,period_end,committed_at,run_status,is_reread
          held,daily,2027-01-04,2027-01-04,2027-01-04,2027-01-04,quarantined,false
          reread,daily,2027-01-04,2027-01-04,2027-01-04,2027-01-04,quarantined,true
    expect:
      format: csv
      rows: |
        site,coverage
        held,quarantined
        reread,partial

  - name: the_current_urls_are_those_of_the_latest_discovery
    model: dim_urls
    description: >-
      The second period has had two discoveries, and the third none.
    given:
      - input: ref('int_periods')
        format: csv
        rows: |
          site,period,url_manifest
          s,W1,1
          s,W2,5
          s,W3,
          stopped,W1,1
      - input: ref('stg_urls')
        format: csv
        rows: |
          site,manifest,url
          s,1,/dropped
          s,4,/replaced
          s,5,/current
          stopped,1,/last
    expect:
      format: csv
      rows: |
        site,period,url
        s,W2,/current
        stopped,W1,/last
