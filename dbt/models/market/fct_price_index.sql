with days as (
    select
        *,
        1000 * weighted_gap / nullif(stock_weight, 0) as gap,
        min(if(compared_count > 0, price_date, null))
            over (partition by country, dimension, member) as base_date
    from {{ ref('int_index_chains') }}
),

based as (
    select
        *,
        max(if(price_date = base_date, gap, null)) over slice as base_gap,
        own_chain - max(if(price_date = base_date, own_chain, null)) over slice as own_change,
        market_chain - max(if(price_date = base_date, market_chain, null)) over slice
            as market_change,
        price_date = base_date or linked_count > 0 as is_measured
    from days
    window slice as (partition by country, dimension, member)
)

select
    country,
    dimension,
    member,
    price_date,
    if(is_measured, {{ percent('base_gap + own_change - market_change') }}, null) as price_index,
    if(is_measured, {{ percent('own_change') }}, null) as own_index,
    if(is_measured, {{ percent('market_change') }}, null) as market_index,
    {{ percent('gap') }} as price_level,
    base_date,
    {{ ratio('coalesce(compared_count, 0)', 'pair_count') }} as pair_coverage,
    pair_count,
    {% for count in ['read', 'compared', 'linked', 'competitor'] %}
        coalesce({{ count }}_count, 0) as {{ count }}_count,
    {% endfor %}
    {{ ratio('stock_weight', '1000 * compared_count') }} as in_stock_share
from based
