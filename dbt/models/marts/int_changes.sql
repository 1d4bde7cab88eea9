{{ incremental_by_period() }}
{% set shared = 'site, period, period_start, offer_id, history_id, price' %}

with changes as (
    select
        {{ shared }},
        {{ terms('moves') }},
        {{ evidence('moves') }},
        moves.previous_price,
        moves.previous_observation_id,
        moves.change_ratio,
        case when moves.price_change < 0 then 'price_drop' else 'price_rise' end as change,
        cast(null as string) as cause
    from {{ ref('fct_competitor__price_changes') }} as moves
    where {{ due('moves') }}

    union all

    select
        {{ shared }},
        {{ terms('arrivals') }},
        {{ evidence('arrivals') }},
        null as previous_price,
        null as previous_observation_id,
        null as change_ratio,
        'new' as change,
        null as cause
    from {{ ref('fct_competitor__new_offers') }} as arrivals
    where not arrivals.is_parser_change and {{ due('arrivals') }}

    union all

    select
        {{ shared }},
        {{ terms('losses') }},
        {{ evidence('losses') }},
        null as previous_price,
        null as previous_observation_id,
        null as change_ratio,
        'vanished' as change,
        losses.cause
    from {{ ref('fct_competitor__vanished_offers') }} as losses
    where not losses.is_parser_change and {{ due('losses') }}

    union all

    select
        {{ shared }},
        {{ terms('stocks') }},
        {{ evidence('stocks') }},
        null as previous_price,
        null as previous_observation_id,
        null as change_ratio,
        stocks.change,
        null as cause
    from {{ ref('fct_competitor__stock_changes') }} as stocks
    where {{ due('stocks') }}
),

lasts as (
    select * from {{ ref('int_last_prices') }}
    where {{ due(remember=true) }}
)

select
    changes.* {{ without('previous_price, previous_observation_id, currency') }},
    coalesce(changes.currency, lasts.currency) as currency,
    coalesce(changes.previous_price, lasts.last_price) as previous_price,
    coalesce(changes.previous_observation_id, lasts.last_price_observation_id)
        as previous_observation_id,
    offers.name,
    offers.variant,
    offers.departure_date
from changes
inner join {{ ref('int_sightings') }} as offers on changes.observation_id = offers.observation_id
left join lasts on changes.observation_id = lasts.observation_id
where {{ due('offers', remember=true) }}
