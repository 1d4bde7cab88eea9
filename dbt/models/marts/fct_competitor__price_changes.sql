{{ incremental_by_period() }}

with comparisons as (
    select * from {{ ref('int_comparisons') }}
    where change = 'price' and {{ due() }}
),

-- Two releases may read one page differently. So between them, the earlier price is the one that a
-- comparison found, and where there is none, the difference is the parser's.
prices as (
    select
        prices.* {{ without('previous_price, previous_period_start') }},
        coalesce(prices.previous_period_start, comparisons.previous_period_start)
            as previous_period_start,
        case
            when prices.release = prices.previous_release then prices.previous_price
            else comparisons.previous_price
        end as previous_price
    from {{ ref('fct_competitor__price_history') }} as prices
    left join comparisons
        on
            prices.offer_id = comparisons.offer_id
            and prices.capture_id = comparisons.capture_id
            and coalesce(
                prices.previous_release = comparisons.previous_release
                and prices.previous_period_start = comparisons.previous_period_start,
                {{ remembered('comparisons.previous_period_start', 'prices.period_start') }}
            )
    where {{ due('prices') }}
)

select
    prices.site,
    prices.period,
    prices.period_start,
    prices.offer_id,
    prices.history_id,
    prices.price,
    prices.previous_price,
    prices.previous_period_start,
    prices.previous_observation_id,
    {{ terms('prices') }},
    {{ evidence('prices') }},
    prices.price - prices.previous_price as price_change,
    {{ ratio('prices.price - prices.previous_price', 'prices.previous_price') }} as change_ratio
from prices
where prices.price != prices.previous_price
