unit_tests:
  - name: a_redirect_links_two_urls
    model: int_offer_links
    description: >-
      Only offers of one variant are linked, and two pages merged into one are not.
    given:
      - { input: "ref('fct_competitor__held_rows')", rows: [] }
      - input: ref('int_offer_spans')
        format: csv
        rows: |
          site,offer_id,first_period_start
          s,old-m,2027-01-04
          s,new-m,2027-01-11
          s,new-l,2027-01-11
          s,merged,2027-01-11
      - input: ref('int_pages')
        format: csv
        rows: |
          site,period_start,page_path,redirects_to
          s,2027-01-11,/old,/new
          s,2027-01-11,/x,/xy
          s,2027-01-11,/y,/xy
      - input: ref('int_sightings')
        format: csv
        rows: |
          site,period_start,offer_id,page_path,variant,is_conflict
          s,2027-01-04,old-m,/old,M,false
          s,2027-01-11,new-m,/new,M,false
          s,2027-01-11,new-l,/new,L,false
          s,2027-01-04,x,/x,,false
          s,2027-01-04,y,/y,,false
          s,2027-01-11,merged,/xy,,false
    expect:
      format: csv
      rows: |
        offer_id,previous_offer_id,linked_by
        new-m,old-m,redirect

  - name: a_sku_links_two_urls_if_it_is_unambiguous
    model: int_offer_links
    description: >-
      SKU 2 is still on its old page, the old page of SKU 3 was not read, and SKU 4 has another
      colour. Offers whose prices are held share SKUs 5 and 6, and SKU 1 was only held on its way.
    given:
      - input: ref('fct_competitor__held_rows')
        format: csv
        rows: |
          site,period_start,offer_id,sku,hold_state,cause
          s,2027-01-04,b5,5,held,currency
          s,2027-01-11,c6,6,held,outlier
          s,2027-01-08,b1,1,held,price_level
          s,2027-01-11,c1,1,held,other_product
      - input: ref('int_offer_spans')
        format: csv
        rows: |
          site,offer_id,first_period_start
          s,a1,2027-01-04
          s,b1,2027-01-11
          s,b2,2027-01-11
          s,b3,2027-01-11
          s,b4,2027-01-11
          s,b5,2027-01-11
          s,b6,2027-01-11
      - input: ref('int_pages')
        format: csv
        rows: |
          site,period,page_path,page_state
          s,W2,/a3,incomplete
      - input: ref('int_sightings')
        format: csv
        rows: |
          site,period,period_start,offer_id,page_path,source_page_path,sku,colour,is_conflict
          s,W1,2027-01-04,a1,/a1,/a1,1,,false
          s,W2,2027-01-11,b1,/b1,/b1,1,,false
          s,W1,2027-01-04,c2,/c2,/c2,2,,false
          s,W2,2027-01-11,c2,/c2,/c2,2,,false
          s,W2,2027-01-11,b2,/b2,/b2,2,,false
          s,W1,2027-01-04,a3,/a3,/a3,3,,false
          s,W2,2027-01-11,b3,/b3,/b3,3,,false
          s,W1,2027-01-04,a4,/a4,/a4,4,red,false
          s,W2,2027-01-11,b4,/b4,/b4,4,blue,false
          s,W1,2027-01-04,a5,/a5,/a5,5,,false
          s,W2,2027-01-11,b5,/b5,/b5,5,,false
          s,W1,2027-01-04,a6,/a6,/a6,6,,false
          s,W2,2027-01-11,b6,/b6,/b6,6,,false
    expect:
      format: csv
      rows: |
        offer_id,previous_offer_id,linked_by
        b1,a1,sku

  - name: an_offer_keeps_its_history_under_another_url_or_variant
    model: int_offer_links
    description: >-
      The cap's URL gains a slash, the shirt's sizes gain SKUs, and the coat is left with one variant.
      Another scarf of the same name is another product.
    given:
      - { input: "ref('fct_competitor__held_rows')", rows: [] }
      - { input: "ref('int_pages')", rows: [] }
      - input: ref('int_offer_spans')
        format: csv
        rows: |
          site,offer_id,first_period_start
          s,cap1,2027-01-04
          s,cap2,2027-01-11
          s,m2,2027-01-11
          s,xl2,2027-01-11
          s,coat2,2027-01-11
          s,scarf3,2027-01-11
      - input: ref('int_sightings')
        format: csv
        rows: |
          site,period,period_start,offer_id,page_path,name,variant,sku,size,is_conflict
          s,W1,2027-01-04,cap1,/cap,Cap,,,,false
          s,W2,2027-01-11,cap2,/cap/,Cap,,,,false
          s,W1,2027-01-04,m1,/shirt,Shirt,M,,M,false
          s,W1,2027-01-04,l1,/shirt,Shirt,L,,L,false
          s,W2,2027-01-11,m2,/shirt,Shirt,71,71,M,false
          s,W2,2027-01-11,xl2,/shirt,Shirt,73,73,XL,false
          s,W1,2027-01-04,coat1,/coat,Coat,81,81,,false
          s,W1,2027-01-04,other1,/coat,Coat,82,82,,false
          s,W2,2027-01-11,coat2,/coat,Coat,,81,,false
          s,W1,2027-01-04,scarf1,/s1,Scarf,,,,false
          s,W2,2027-01-11,scarf3,/s3,Scarf,,,,false
    expect:
      format: csv
      rows: |
        offer_id,previous_offer_id,linked_by
        cap2,cap1,name
        m2,m1,variant
        coat2,coat1,variant

  - name: a_history_continues_across_several_moves
    model: int_offer_chains
    given:
      - input: ref('int_offer_links')
        format: csv
        rows: |
          offer_id,previous_offer_id
          b,a
          c,b
    expect:
      format: csv
      rows: |
        offer_id,history_id
        a,a
        b,a
        c,a

  - name: a_history_has_one_offer_at_a_time
    model: int_outranked_sightings
    given:
      - input: ref('int_offer_chains')
        format: csv
        rows: |
          offer_id,history_id,move_count
          a,a,0
          b,a,1
      - input: ref('int_sightings')
        format: csv
        rows: |
          offer_id,period
          b,W2
          a,W3
          b,W3
    expect:
      format: csv
      rows: |
        offer_id,period
        b,W3

  - name: a_page_that_redirects_to_another_collected_page_is_gone
    model: int_pages
    description: >-
      /p/0 is read and /p/2 is listed. /new is neither, so /old has only moved.
    given:
      - input: ref('int_periods')
        format: csv
        rows: |
          site,url_manifest
          s,1
      - input: ref('stg_urls')
        format: csv
        rows: |
          site,period,manifest,page_path,capture_id
          s,W1,1,/p/2,unread
      - { input: "ref('stg_follow_ups')", rows: [] }
      - input: ref('int_readings')
        format: csv
        rows: |
          site,period,capture_id,page_path,final_page_path,request_kind,outcome,is_current,is_imported
          s,W1,a,/p/0,/p/0,page,offers,true,false
          s,W1,b,/p/1,/p/0,page,offers,true,false
          s,W1,c,/p/3,/p/2,page,offers,true,false
          s,W1,d,/old,/new,page,offers,true,false
    expect:
      format: csv
      rows: |
        page_path,redirects_to,page_state
        /p/0,,complete
        /p/1,/p/0,gone
        /p/2,,incomplete
        /p/3,/p/2,gone
        /old,/new,complete

  - name: a_gone_page_does_not_take_the_price_of_its_target
    model: int_sightings
    description: >-
      Not even where the target's own capture lacks the offer.
    given:
      - { input: "ref('int_holds')", rows: [] }
      - input: ref('int_pages')
        format: csv
        rows: |
          site,period,page_path,redirects_to,is_absorbed
          s,W2,/p/1,/p/0,true
          s,W2,/old,/new,false
      - input: ref('int_readings')
        format: csv
        rows: |
          capture_id,manifest,page_path,is_current
          p0,1,/p/0,true
          p1,1,/p/1,true
          old,1,/old,true
      - input: ref('stg_observations')
        format: csv
        rows: |
          site,period,capture_id,manifest,page_path,variant,observation_id
          s,W2,p0,1,/p/0,M,p0-m
          s,W2,p1,1,/p/1,M,p1-m
          s,W2,p1,1,/p/1,L,p1-l
          s,W2,old,1,/old,M,old-m
    expect:
      format: csv
      rows: |
        observation_id
        p0-m
        old-m

  - name: a_redirect_to_another_product_joins_no_history
    model: int_offer_links
    description: >-
      Both targets are new, and collected beside the old pages. Only the boot has kept its name.
    given:
      - { input: "ref('fct_competitor__held_rows')", rows: [] }
      - input: ref('int_offer_spans')
        format: csv
        rows: |
          site,offer_id,first_period_start
          s,p1,2027-01-04
          s,p0,2027-01-11
          s,new,2027-01-11
      - input: ref('int_pages')
        format: csv
        rows: |
          site,period_start,page_path,redirects_to,page_state
          s,2027-01-11,/p/1,/p/0,gone
          s,2027-01-11,/old,/new,gone
      - input: ref('int_sightings')
        format: csv
        rows: |
          site,period_start,offer_id,page_path,name,is_conflict
          s,2027-01-04,p1,/p/1,Parka,false
          s,2027-01-11,p0,/p/0,Anorak,false
          s,2027-01-04,old,/old,Boot,false
          s,2027-01-11,new,/new,Boot,false
    expect:
      format: csv
      rows: |
        offer_id,previous_offer_id
        new,old
