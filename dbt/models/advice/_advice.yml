models:
  - name: int_advice_rules
    description: >-
      One part of the rules file in force.
    data_tests:
      - not_null: { arguments: { column_name: part } }

  - name: int_advice_guardrails
    description: >-
      One country that has a site, with its guardrails. Without a rules file there are no rows.
    data_tests:
      - grain: { arguments: { columns: [country] } }
    columns:
      - { name: guardrails_country, description: "The country, if it has guardrails of its own." }
      - { name: today, description: "The UTC day of the build. Only advice depends on it." }

  - name: int_advice_skus
    description: >-
      One of our SKUs in one country in which its style and colour has a match.
    data_tests:
      - grain: { arguments: { columns: [country, product_id] } }
    columns:
      - { name: listed_country, description: "The country of its catalogue row, or empty text for none." }
      - { name: price_mills, description: "Our price, in thousandths." }
      - { name: cost_mills, description: "Our cost, in thousandths. Empty if it is missing, zero, or in no known currency." }

  - name: int_advice_evidence
    description: >-
      One competitor's fresh word on one of our products: its lowest price in stock, or that every
      size is sold out. It is from the site's latest period that has results.
    data_tests:
      - grain: { arguments: { columns: [country, product_key, site] } }
      - traceable
    columns:
      - { name: compared_price, description: "The price in our currency." }
      - { name: is_in_stock, description: "Whether a size is in stock. If not, all are sold out." }
      - { name: is_marked_down, description: "Whether the price is below a struck-out price." }
      - { name: sizes_in_stock, description: "How many of the competitor's sizes are in stock. Empty if it does not say." }
      - { name: match_kind, description: "identical or comparable." }
      - { name: match_tier, description: "What accepted the match: rule, similarity, language_model or person." }

  - name: int_season_sales
    description: >-
      The sales of one SKU in one country and channel, on one day or in one week of the last 26 weeks.
    data_tests:
      - grain: { arguments: { columns: [product_id, country, channel, sold_on] } }

  - name: int_sales_channels
    description: >-
      One sales channel of a country whose sales are up to date, with its last four weeks.
    data_tests:
      - grain: { arguments: { columns: [country, channel] } }
    columns:
      - { name: rate_from, description: "The first day of those weeks." }
      - { name: rate_days, description: "How many of their days were imported." }

  - name: int_advice_sales
    description: >-
      One matched style and colour in such a country, with how it sells.
    data_tests:
      - grain: { arguments: { columns: [country, product_key] } }
    columns:
      - { name: sold_units, description: "The units sold in the last 26 weeks." }
      - { name: weekly_units, description: "The units sold a week, in the last four weeks that were imported." }

  - name: int_vendor_elasticity
    description: >-
      One category's elasticity, from how our weekly sales moved with our price over the prices in
      vendors' feeds. It takes ten products whose gap moved.
    data_tests:
      - grain: { arguments: { columns: [category_word] } }
    columns:
      - { name: slope, description: "The estimate." }
      - { name: reach, description: "Half the width of its 95% interval." }

  - name: int_advice_positions
    description: >-
      One matched style and colour in one country, against its market, with the first rule that fits.
    data_tests:
      - grain: { arguments: { columns: [country, product_key] } }
    columns:
      - { name: market_mills, description: "The median price of the competitors with stock, in thousandths." }
      - { name: evidence_fingerprint, description: "Stands for the competitors, their prices and their state." }
      - { name: cover_weeks, description: "The weeks that the stock lasts at weekly_units. Empty if none sells." }
      - { name: sell_through, description: "sold_units as a share of those and the stock." }
      - name: stopped_by
        description: >-
          The guardrail that stops advice: no_price, stale_catalogue, too_little_evidence, no_stock,
          least_stock, wait, no_cost, least_step, margin_floor or price_ending.

  - name: int_advice_pasts
    description: >-
      One SKU that a rule fits, with what we have charged for it.
    data_tests:
      - grain: { arguments: { columns: [country, product_id] } }
    columns:
      - { name: lowest_30d_mills, description: "The lowest price of the 30 days before today, in thousandths. Empty unless snapshots cover them all." }
      - { name: markdown_age, description: "The days since its price last fell, if a guardrail could care." }

  - name: int_advice_prices
    description: >-
      One of the prices that a product's sizes have today, and the price to mark it down to: of
      those with an ending that break no guardrail, the nearest to the rule's target.
    data_tests:
      - grain: { arguments: { columns: [country, product_key, price_mills] } }
    columns:
      - { name: new_mills, description: "The advised price, in thousandths." }

  - name: int_advice_items
    description: >-
      One priced SKU that a rule fits.
    data_tests:
      - grain: { arguments: { columns: [country, product_id] } }

  - name: fct_advice
    description: >-
      Today's verdict on one matched style and colour in one country. A guardrail that stops one size stops all.
    data_tests:
      - grain: { arguments: { columns: [country, product_key] } }
    columns:
      - { name: margin_given_up, description: "The markdown on every unit in stock, without VAT." }
      - name: verdict
        description: "markdown, hold, stopped or no_rule."
        data_tests:
          - accepted_values: { arguments: { values: [markdown, hold, stopped, no_rule] } }

  - name: fct_recommendations
    description: >-
      One recorded recommendation, and where it stands today.
    data_tests:
      - grain: { arguments: { columns: [recommendation_id] } }
    columns:
      - { name: is_current, description: "Whether it is still valid, and today's verdict is the same for the same reasons." }
      - name: ended_by
        description: >-
          Why it is no longer open: replaced, expired, unmatched, changed (other advice is due),
          no_rule, or the guardrail that now stops it.
      - name: advice_status
        description: >-
          open; applied; replaced, by a later one; expired, as its evidence is stale; or withdrawn,
          as today's data, matches or rules no longer give it.
        data_tests:
          - accepted_values: { arguments: { values: [open, applied, replaced, expired, withdrawn] } }

  - name: int_due_advice
    description: >-
      One markdown or hold that had no current recommendation. `pricetrail advise` records these.
    data_tests:
      - grain: { arguments: { columns: [country, product_key] } }

  - name: int_due_advice_items
    description: >-
      One SKU of such advice.
    data_tests:
      - grain: { arguments: { columns: [country, product_id] } }

  - name: int_due_advice_evidence
    description: >-
      One competitor behind such advice.
    data_tests:
      - grain: { arguments: { columns: [country, product_key, site] } }

  - name: int_applied_items
    description: >-
      One SKU to which a recommendation was applied.
    data_tests:
      - grain: { arguments: { columns: [recommendation_id, product_id] } }

  - name: int_outcome_cohorts
    description: >-
      One category, country and day on which advice was applied, with the two four-week windows to compare.
    data_tests:
      - grain: { arguments: { columns: [country, applied_on, category_word] } }
    columns:
      - { name: category_word, description: "The category, or empty text for none." }
      - { name: before_from, description: "The first day of the window before." }
      - { name: before_until, description: "Its last day." }
      - { name: after_until, description: "The last day of the window that begins on applied_on." }
      - { name: has_sales, description: "Whether imported sales reach across both windows." }

  - name: int_monthly_skus
    description: >-
      One of our SKUs in the last snapshot of one month.
    data_tests:
      - grain: { arguments: { columns: [snapshot_date, product_id] } }

  - name: int_sales
    description: >-
      The sales of one style and colour in one country on one day, from the first window on.
    data_tests:
      - grain: { arguments: { columns: [country, product_key, sold_on] } }

  - name: int_outcome_products
    description: >-
      One product of a cohort's category that sold in its windows.
    data_tests:
      - grain: { arguments: { columns: [country, applied_on, category_word, product_key] } }
    columns:
      - { name: units_before, description: "The units sold in the window before." }
      - { name: units_after, description: "The units sold in the window after." }
      - { name: is_left_alone, description: "Whether it sold before, stayed in the catalogue, and kept its price throughout." }

  - name: fct_advice_outcomes
    description: >-
      One applied recommendation, measured against the products of its category and country that were left alone.
    data_tests:
      - grain: { arguments: { columns: [recommendation_id] } }
    columns:
      - { name: outcome_status, description: "measured, awaiting_sales, overlapping, too_few_sales or no_comparables." }
      - { name: comparable_count, description: "The products that it is measured against, if there are at least three." }
      - { name: trend_error, description: "The standard error of the logarithm of their change in sales." }
      - { name: expected_units, description: "What it would have sold, had its sales changed as theirs did." }
      - { name: price_ratio, description: "The applied price over the old one." }
      - { name: sales_ratio, description: "The units sold over those expected." }
      - { name: is_success, description: "For a markdown, whether revenue reached the expected. For a hold, whether it reached 90% of it." }
