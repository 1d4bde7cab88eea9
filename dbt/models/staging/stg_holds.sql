with source as (
    select * from {{ source('archive', 'holds') }}
)

select
    site,
    period,
    period_start,
    manifest,
    observation_id,
    capture_id,
    release,
    cause,
    reason,
    against_observation_id,
    recorded_at,
    actor,
    decision,
    state as hold_state
from source
