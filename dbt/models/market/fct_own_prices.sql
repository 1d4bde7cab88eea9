with markets as (
    select distinct
        country,
        country_currency,
        sole_currency
    from {{ ref('int_markets') }}
),

placed as (
    select
        changes.* {{ without('country, currency') }},
        changes.country,
        coalesce(changes.currency, markets.country_currency) as currency
    from {{ ref('int_own_changes') }} as changes
    left join markets on changes.country = markets.country
    where changes.country is not null

    union all

    select
        changes.* {{ without('country, currency') }},
        markets.country,
        coalesce(changes.currency, markets.sole_currency) as currency
    from {{ ref('int_own_changes') }} as changes
    cross join markets
    where changes.country is null and changes.product_key is not null
),

-- A snapshot that first names a product's country also ends its row for all countries.
changes as (
    select * from placed
    qualify row_number() over (
        partition by product_key, country, snapshot_date order by is_listed desc, price asc
    ) = 1
),

spans as (
    select
        *,
        lead(snapshot_date) over in_order as next_date,
        lag(snapshot_date) over in_order is null as is_first,
        last_value(price ignore nulls) over (
            partition by product_key, country
            order by snapshot_date rows between unbounded preceding and 1 preceding
        ) as last_price
    from changes
    window in_order as (partition by product_key, country order by snapshot_date)
)

select
    product_key,
    country,
    snapshot_date as valid_from,
    coalesce({{ add_days('next_date', -1) }}, date '9999-12-31') as valid_to,
    is_first,
    sequence as snapshot_sequence,
    brand,
    category,
    currency,
    price,
    highest_price,
    cost,
    cast(
        sum(coalesce(own_move, {{ logarithm('price') }} - {{ logarithm('last_price') }}, 0))
            over (partition by product_key, country order by snapshot_date)
        as bigint
    ) as own_path
from spans
where is_listed
