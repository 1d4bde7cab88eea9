{% set slice = 'country, dimension, member' %}

with spans as (
    select
        pairs.site,
        pairs.country,
        own.category,
        own.brand,
        greatest(pairs.first_day, own.valid_from) as first_day,
        least(pairs.last_day, own.valid_to) as last_day
    from {{ ref('int_pair_spans') }} as pairs
    inner join {{ ref('fct_own_prices') }} as own
        on pairs.product_key = own.product_key and pairs.country = own.country
    where
        own.price is not null
        and own.valid_from <= pairs.last_day
        and own.valid_to >= pairs.first_day
),

dimensions as (
    {{ dimensions() }}
),

signs as (
    select 1 as sign
    union all
    select -1 as sign
),

-- Pairs are counted in and out, so that no row is made for each pair and day.
arrivals as (
    select
        spans.country,
        dimensions.dimension,
        {{ member('spans') }} as member,
        if(signs.sign = 1, spans.first_day, {{ add_days('spans.last_day', 1) }}) as first_day,
        sum(signs.sign) as arrived
    from spans
    cross join dimensions
    cross join signs
    group by 1, 2, 3, 4
),

levels as (
    select
        {{ slice }},
        first_day,
        cast(sum(arrived) over in_order as bigint) as pair_count,
        lead(first_day) over in_order as next_day
    from arrivals
    where member is not null
    window in_order as (partition by {{ slice }} order by first_day)
),

today as (
    select max(price_date) as price_date from {{ ref('int_days') }}
    where not is_ahead
),

stretches as (
    select
        levels.*,
        least({{ add_days('levels.next_day', -1) }}, today.price_date) as last_day
    from levels
    cross join today
    where levels.pair_count > 0 and levels.first_day <= today.price_date
),

expected as (
    select
        {{ slice }},
        pair_count,
        price_date
    from stretches
    cross join {{ each_day('first_day', 'last_day', 'price_date') }}
),

found as (
    select
        {{ slice }},
        price_date,
        {% for sum in ['read_count', 'compared_count', 'stock_weight', 'weighted_gap'] %}
            {{ total(sum) }} as {{ sum }},
        {% endfor %}
        {% for sum in ['linked_count', 'own_move', 'market_move'] %}
            {{ total(sum) }} as {{ sum }},
            {{ total('if(previous_date = ' ~ add_days('price_date', -1) ~ ', ' ~ sum ~ ', 0)') }}
                as overnight_{{ sum }},
        {% endfor %}
        count(distinct if(compared_count > 0, site, null)) as competitor_count
    from {{ ref('int_index_sums') }}
    group by {{ slice }}, price_date
)

select
    expected.*,
    found.* {{ without(slice ~ ', price_date') }}
from expected
left join found
    on
        expected.country = found.country
        and expected.dimension = found.dimension
        and expected.member = found.member
        and expected.price_date = found.price_date
