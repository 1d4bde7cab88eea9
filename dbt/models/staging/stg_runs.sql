with source as (
    select * from {{ source('archive', 'runs') }}
)

select
    site,
    period,
    period_start,
    manifest,
    run_id,
    kind,
    started_at,
    finished_at,
    ending,
    ending_reason,
    verdict,
    status as recorded_status,
    cause,
    findings,
    actor,
    reason
from source
