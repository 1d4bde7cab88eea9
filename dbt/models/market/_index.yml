models:
  - name: int_pair_periods
    description: >-
      One pair, a style and colour of ours and a competitor, in one period in which it was read. It
      has the cheapest size on sale, of an identical offer if there is one.
    data_tests:
      - grain: { arguments: { columns: [site, period, product_key] } }
    columns:
      - { name: is_on_sale, description: "Whether some size is in stock and has a price. Only then is the pair compared." }
      - { name: is_sold_out, description: "Whether every size is out of stock." }
      - { name: is_stock_assumed, description: "Whether the size is taken to be in stock, since its stock is unknown, and either the site calls nothing in stock in that period or no size of the garment is marked." }
      - { name: size_count, description: "The sizes that the competitor shows." }
      - { name: in_stock_count, description: "Those that are in stock, or limited." }
      - { name: market_move, description: "The change in the logarithm of the competitor's price since it was last on sale, size against size, in billionths. For many pairs, its sum." }

  - name: fct_matched_prices
    description: >-
      One style and colour of ours and one competitor in one period in which it was read, with the
      price of the cheapest size on sale. A blocked, missed or quarantined period has no row.
    data_tests:
      - grain: { arguments: { columns: [product_key, site, period] } }
      - traceable
    columns:
      - { name: currency, description: "Our currency, which all amounts but the observed ones are in." }
      - { name: price, description: "The competitor's price in our currency. Empty if no rate is in force on the day of capture." }
      - { name: own_price, description: "Our price of the cheapest size at the end of the period. Empty before the product's first snapshot." }
      - { name: own_cost, description: "The highest cost of a size then." }
      - { name: is_implausible, description: "Whether the price is over ten times ours, or under a tenth. The index and advice then leave it out." }
      - { name: observed_price, description: "The price as the page shows it." }
      - { name: observed_regular_price, description: "The struck-out price as the page shows it." }
      - { name: observed_currency, description: "The currency of those two." }
      - { name: in_stock_share, description: "The share of the competitor's sizes that are in stock. For many pairs, its mean over those compared." }

  - name: int_index_sums
    description: One site's pairs in one slice on one day, by the day of the price that they are linked to.
    data_tests:
      - grain: { arguments: { columns: [site, dimension, member, price_date, previous_date] } }
    columns:
      - { name: previous_date, description: "The last earlier day on which the pairs were compared. Empty for those with no link." }
      - { name: stock_weight, description: "The sum of the compared pairs' shares of sizes in stock, in thousandths." }
      - { name: weighted_gap, description: "The sum of the logarithms of our price over theirs, in millionths, each times its stock_weight." }

  - name: int_pair_spans
    description: One pair, with the days on which it should have been read.
    data_tests:
      - grain: { arguments: { columns: [site, product_key] } }
    columns:
      - { name: first_day, description: "The first day of the period in which it was first seen." }
      - { name: last_day, description: "The day before it vanished, or memory_days after it was last seen." }

  - name: int_index_days
    description: One slice on one day on which it has pairs, read or not.
    data_tests:
      - grain: { arguments: { columns: [country, dimension, member, price_date] } }
    columns:
      - { name: overnight_linked_count, description: "The pairs that are linked to the day before." }
      - { name: overnight_own_move, description: "Their own_move." }
      - { name: overnight_market_move, description: "Their market_move." }

  - name: int_index_chains
    description: One slice on one day, with the sum of its steps so far.
    data_tests:
      - grain: { arguments: { columns: [country, dimension, member, price_date] } }
    columns:
      - { name: own_chain, description: "The sum of the steps of our prices, as a logarithm in billionths." }
      - { name: market_chain, description: "That of the competitors' prices." }

  - name: fct_price_index
    description: >-
      Our prices against the matched offers that are on sale, in one slice of one country on one day.
      A day on which nothing could be compared has its row, with no figures and a coverage of 0.
    data_tests:
      - grain: { arguments: { columns: [country, dimension, member, price_date] } }
    columns:
      - { name: dimension, description: "country for the whole of it, or category, brand or competitor." }
      - { name: member, description: "The country, our category, our brand or the competitor's site." }
      - { name: price_index, description: "Our prices as a percentage of theirs. It is price_level on base_date, and from then on moves only when a price or a rate does." }
      - { name: own_index, description: "Our prices in those pairs, with base_date as 100." }
      - { name: market_index, description: "The competitors' prices in our currency, with base_date as 100." }
      - { name: price_level, description: "Our prices as a percentage of theirs in that day's pairs, each weighted by its share of sizes in stock. It moves with the mix too." }
      - { name: base_date, description: "The slice's first day with a compared pair." }
      - { name: pair_coverage, description: "compared_count as a share of pair_count." }
      - { name: pair_count, description: "The matched pairs that we had a price for, and that the competitor was not known to have dropped." }
      - { name: read_count, description: "Those that were read in a run that counts, sold-out ones included." }
      - { name: compared_count, description: "Those that were on sale, in our currency or one with a rate." }
      - { name: linked_count, description: "Those that have an earlier price, and so make the day's step." }
      - { name: competitor_count, description: "The competitors that were compared." }

  - name: dash_pairs
    description: >-
      One of our products and one competitor's matched offer, in that site's latest period.
    config: { meta: { sorted_by: [country, gap_rank] } }
    data_tests:
      - grain: { arguments: { columns: [country, site, product_key] } }
    columns:
      - { name: own_name, description: "Our product's name." }
      - { name: own_colour, description: "Its colour." }
      - { name: gap_ratio, description: "How much dearer we are, as a share of their price." }
      - { name: gap_rank, description: "Its place in the country, the widest gap either way first." }

  - name: dash_price_index
    description: One slice of one country on one day. A slice's days stand together.
    config: { meta: { sorted_by: [country, dimension, member, price_date] } }
    data_tests:
      - grain: { arguments: { columns: [country, dimension, member, price_date] } }
    columns:
      - { name: member_name, description: "member, or for a competitor its site_name." }

exposures:
  - name: price_index_page
    type: dashboard
    description: The dashboard's chart of the price index, and its pairs.
    owner: { name: Pricetrail }
    depends_on:
      - ref('dash_price_index')
      - ref('dash_pairs')
