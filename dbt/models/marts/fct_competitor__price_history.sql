{{ incremental_by_period() }}

with sightings as {{ inlined() }}(
    select
        *,
        {{ due() }} as is_due,
        {{ days_between("date '1970-01-01'", 'cast(captured_at as date)') }} as day_number
    from {{ ref('int_histories') }}
    where price is not null and {{ due(remember=true) }}
),

-- The earlier prices far outnumber the due ones, so only each offer's last is sorted with those.
last_days as (
    select distinct -- noqa: AM01
        sightings.history_id,
        max(sightings.day_number) as day_number
    from sightings
    where not sightings.is_due
    group by sightings.history_id, {{ terms('sightings') }}
),

offers as (
    select * from sightings
    where is_due
    union all
    select sightings.* from sightings
    inner join last_days
        on
            sightings.history_id = last_days.history_id
            and sightings.day_number = last_days.day_number
    where not sightings.is_due
),

earlier_lows as (
    select
        later.observation_id,
        min(earlier.price) as price,
        count(*) as price_count
    from sightings as later
    inner join sightings as earlier
        on
            later.history_id = earlier.history_id
            and later.currency is not distinct from earlier.currency
            and later.price_basis is not distinct from earlier.price_basis
            and later.price_unit is not distinct from earlier.price_unit
    where
        later.is_due
        and not earlier.is_due
        and later.day_number - earlier.day_number between 1 and 30
    group by later.observation_id
),

compared as (
    select
        offers.site,
        offers.period,
        offers.period_start,
        offers.offer_id,
        offers.history_id,
        offers.price,
        offers.regular_price,
        {{ terms('offers') }},
        {{ evidence('offers') }},
        lag(offers.period_start) over in_order as previous_period_start,
        lag(offers.price) over in_order as previous_price,
        lag(offers.release) over in_order as previous_release,
        lag(offers.observation_id) over in_order as previous_observation_id,
        {{ remembered('lag(offers.period_start) over in_order', 'offers.period_start') }}
            as is_recent,
        min(if(offers.is_due, offers.price, null)) over last_30_days as due_low,
        {{ count_where('offers.is_due') }} over last_30_days as due_count
    from offers
    window
        in_order as (
            partition by offers.history_id, {{ terms('offers') }}
            order by offers.day_number, offers.period
        ),
        last_30_days as (
            partition by offers.history_id, {{ terms('offers') }}
            order by offers.day_number range between 30 preceding and 1 preceding
        )
)

select
    compared.site,
    compared.period,
    compared.period_start,
    compared.offer_id,
    compared.history_id,
    compared.price,
    compared.regular_price,
    {{ terms('compared') }},
    {{ evidence('compared') }},
    coalesce(least(compared.due_low, earlier_lows.price), compared.due_low, earlier_lows.price)
        as lowest_price_30d,
    compared.due_count + coalesce(earlier_lows.price_count, 0) as price_count_30d,
    if(compared.is_recent, compared.previous_period_start, null) as previous_period_start,
    if(compared.is_recent, compared.previous_price, null) as previous_price,
    if(compared.is_recent, compared.previous_release, null) as previous_release,
    if(compared.is_recent, compared.previous_observation_id, null) as previous_observation_id
from compared
left join earlier_lows on compared.observation_id = earlier_lows.observation_id
where {{ due('compared') }}
