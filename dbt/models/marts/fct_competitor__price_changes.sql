{{ incremental_by_period() }}

with comparisons as (
    select * from {{ ref('int_comparisons') }}
    where change = 'price' and {{ due() }}
),

history as {{ inlined() }}(
    select * from {{ ref('fct_competitor__price_history') }}
    where {{ due() }}
),

-- Apart from the outer join below, in which DuckDB would test this on every pair of rows.
compared as (
    select
        history.offer_id,
        history.capture_id,
        comparisons.previous_period_start,
        comparisons.previous_price
    from history
    inner join comparisons
        on history.offer_id = comparisons.offer_id and history.capture_id = comparisons.capture_id
    where coalesce(
        history.previous_release = comparisons.previous_release
        and history.previous_period_start = comparisons.previous_period_start,
        {{ remembered('comparisons.previous_period_start', 'history.period_start') }}
    )
),

-- Two releases may read one page differently. So between them, the earlier price is the one that a
-- comparison found, and where there is none, the difference is the parser's.
prices as (
    select
        history.* {{ without('previous_price, previous_period_start') }},
        coalesce(history.previous_period_start, compared.previous_period_start)
            as previous_period_start,
        case
            when history.release = history.previous_release then history.previous_price
            else compared.previous_price
        end as previous_price
    from history
    left join compared
        on history.offer_id = compared.offer_id and history.capture_id = compared.capture_id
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
