unit_tests:
  - name: a_competitor_counts_once_and_moves_size_against_size
    model: int_pair_periods
    description: >-
      The small size sells out, then both. The large one returns halved, and then another release
      reads another price. A cheaper comparable offer never stands in. Unknown stock counts only in a
      period in which the site calls nothing in stock.
    given:
      - { input: "ref('fct_competitor__price_changes')", rows: [] }
      - { input: "ref('int_market_due_sites')", rows: [] }
      - input: ref('int_matches')
        format: csv
        rows: |
          offer_id,offer_key,product_key,kind
          S,k,p,identical
          L,k,p,identical
          other,k2,p,comparable
      - input: ref('fct_competitor__prices')
        format: csv
        rows: |
          site,period,period_start,offer_id,history_id,price,currency,availability,release
          s,d1,2027-01-01,S,S,10,EUR,in_stock,v1
          s,d1,2027-01-01,L,L,20,EUR,limited,v1
          s,d1,2027-01-01,other,other,1,EUR,in_stock,v1
          s,d1,2027-01-01,unmatched,unmatched,2,EUR,in_stock,v1
          s,d2,2027-01-02,S,S,10,EUR,out_of_stock,v1
          s,d2,2027-01-02,L,L,20,EUR,in_stock,v1
          s,d3,2027-01-03,S,S,,,out_of_stock,v1
          s,d3,2027-01-03,L,L,10,EUR,out_of_stock,v1
          s,d3,2027-01-03,other,other,1,EUR,in_stock,v1
          s,d4,2027-01-04,L,L,10,EUR,in_stock,v1
          s,d5,2027-01-05,L,L,99,EUR,in_stock,v2
          s,d6,2027-01-06,L,L,99,EUR,unknown,v2
          s,d6,2027-01-06,unmatched,unmatched,2,EUR,in_stock,v2
          s,d7,2027-01-07,S,S,10,EUR,out_of_stock,v2
          s,d7,2027-01-07,L,L,99,EUR,unknown,v2
    expect:
      format: csv
      rows: |
        period,price,is_on_sale,is_sold_out,size_count,in_stock_count,previous_period_start,market_move
        d1,10,true,false,2,2,,
        d2,20,true,false,2,1,2027-01-01,0
        d3,10,false,true,2,0,,
        d4,10,true,false,1,1,2027-01-02,-693147181
        d5,99,true,false,1,1,,
        d6,99,false,false,1,0,,
        d7,99,true,false,2,1,2027-01-05,0

  - name: a_price_is_converted_only_by_a_rate_of_its_day
    model: fct_matched_prices
    description: The first snapshot is of the 2nd, and so is the only rate.
    given:
      - { input: "ref('int_markets')", rows: [{ site: s, country: DE }] }
      - { input: "ref('int_matches')", rows: [{ offer_id: o, product_key: p }] }
      - input: ref('fct_rates')
        rows: [{ price_date: 2027-01-02, from_currency: CHF, to_currency: EUR, rate: 1.1 }]
      - input: ref('fct_own_prices')
        format: csv
        rows: |
          product_key,country,valid_from,valid_to,is_first,currency,price
          p,DE,2027-01-02,9999-12-31,true,EUR,12
      - input: ref('int_periods')
        format: csv
        rows: |
          site,period,period_end
          s,d1,2027-01-01
          s,d2,2027-01-02
          s,d3,2027-01-03
      - input: ref('int_pair_periods')
        format: csv
        rows: |
          site,period,product_key,offer_id,captured_at,currency,price
          s,d1,p,o,2027-01-01 06:00:00,EUR,10
          s,d2,p,o,2027-01-02 06:00:00,CHF,10
          s,d3,p,o,2027-01-03 06:00:00,CHF,10
    expect:
      format: csv
      rows: |
        period,own_price,price,observed_price
        d1,,10,10
        d2,12,11,10
        d3,12,,10

  - name: a_move_made_unseen_counts_once_even_within_another_absence
    model: int_index_chains
    description: >-
      Of three pairs, one is away on days 2 to 4 and does not move. Another is away on day 2, and
      returns 600 lower. So in the end the mean is 200 lower. On day 6 all fall by 30.
    given:
      - input: ref('int_index_days')
        format: csv
        rows: |
          country,dimension,member,price_date,linked_count,own_move,market_move,overnight_linked_count,overnight_own_move,overnight_market_move
          DE,country,DE,2027-01-01,0,0,0,0,0,0
          DE,country,DE,2027-01-02,1,0,0,1,0,0
          DE,country,DE,2027-01-03,2,0,-600,1,0,0
          DE,country,DE,2027-01-04,2,0,0,2,0,0
          DE,country,DE,2027-01-05,3,0,0,2,0,0
          DE,country,DE,2027-01-06,3,0,-90,3,0,-90
      - input: ref('int_index_sums')
        format: csv
        rows: |
          country,dimension,member,price_date,previous_date,linked_count
          DE,country,DE,2027-01-03,2027-01-01,1
          DE,country,DE,2027-01-05,2027-01-01,1
    expect:
      format: csv
      rows: |
        price_date,market_chain
        2027-01-01,0
        2027-01-02,0
        2027-01-03,-300
        2027-01-04,-300
        2027-01-05,-200
        2027-01-06,-230

  - name: a_day_with_no_link_has_no_index
    model: fct_price_index
    description: Day 3 was missed, day 4 has only a new pair, and by day 5 the market has halved.
    given:
      - input: ref('int_index_chains')
        format: csv
        rows: |
          country,dimension,member,price_date,pair_count,compared_count,linked_count,stock_weight,weighted_gap,own_chain,market_chain
          DE,country,DE,2027-01-01,2,,,,,0,0
          DE,country,DE,2027-01-02,2,2,0,2000,0,0,0
          DE,country,DE,2027-01-03,2,,,,,0,0
          DE,country,DE,2027-01-04,4,1,0,500,0,0,0
          DE,country,DE,2027-01-05,4,3,3,3000,0,0,-693147181
    expect:
      format: csv
      rows: |
        price_date,price_index,market_index,price_level,pair_coverage
        2027-01-01,,,,0
        2027-01-02,100,100,100,1
        2027-01-03,,,,0
        2027-01-04,,,100,0.25
        2027-01-05,200,50,100,0.75

  - name: a_garment_with_no_marked_size_is_on_sale
    model: int_pair_periods
    description: The site calls another offer in stock. In d2 it says so of one size, and not of the other.
    given:
      - { input: "ref('fct_competitor__price_changes')", rows: [] }
      - { input: "ref('int_market_due_sites')", rows: [] }
      - input: ref('int_matches')
        rows: [{ offer_id: S, offer_key: k, product_key: p }, { offer_id: L, offer_key: k, product_key: p }]
      - input: ref('fct_competitor__prices')
        format: csv
        rows: |
          site,period,offer_id,size,price,availability
          s,d1,other,,5,in_stock
          s,d1,S,S,100,unknown
          s,d1,L,L,100,unknown
          s,d2,S,S,100,in_stock
          s,d2,L,L,100,unknown
    expect:
      format: csv
      rows: |
        period,is_on_sale,is_stock_assumed,in_stock_count
        d1,true,true,2
        d2,true,false,1

  - name: one_odd_size_does_not_speak_for_its_style
    model: int_pair_periods
    description: >-
      One size is marked down in d1, and far below the rest in d2. In d3 the small size just costs a
      little less, and in d4 the odd size is all that is left.
    given:
      - { input: "ref('fct_competitor__price_changes')", rows: [] }
      - { input: "ref('int_market_due_sites')", rows: [] }
      - input: ref('int_matches')
        rows: [{ offer_id: S, product_key: p }, { offer_id: M, product_key: p }, { offer_id: L, product_key: p }]
      - input: ref('fct_competitor__prices')
        format: csv
        rows: |
          site,period,offer_id,price,regular_price,availability
          s,d1,S,90,100,in_stock
          s,d1,M,100,,in_stock
          s,d1,L,100,,in_stock
          s,d2,S,40,,in_stock
          s,d2,M,100,,in_stock
          s,d2,L,100,,in_stock
          s,d3,S,90,,in_stock
          s,d3,M,100,,in_stock
          s,d3,L,100,,in_stock
          s,d4,S,40,100,in_stock
          s,d4,M,100,,out_of_stock
          s,d4,L,100,,out_of_stock
    expect:
      format: csv
      rows: |
        period,price
        d1,100
        d2,100
        d3,90
        d4,40
