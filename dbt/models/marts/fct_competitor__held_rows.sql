{{ incremental_by_period() }}

select
    holds.site,
    holds.period,
    holds.period_start,
    holds.hold_state,
    holds.cause,
    holds.reason,
    holds.against_observation_id,
    holds.actor,
    holds.decision,
    found.offer_id,
    found.url,
    found.name,
    found.sku,
    found.colour,
    found.variant,
    found.departure_date,
    found.price,
    found.regular_price,
    {{ terms('found') }},
    {{ evidence('found') }}
from {{ ref('int_holds') }} as holds
inner join {{ ref('stg_observations') }} as found on holds.observation_id = found.observation_id
inner join {{ ref('int_readings') }} as readings
    on found.capture_id = readings.capture_id and found.manifest = readings.manifest
where readings.is_current and {{ due('holds') }} and {{ due('found') }} and {{ due('readings') }}
