with source as (
    select * from {{ source('archive', 'events') }}
)

select
    site,
    period,
    period_start,
    manifest,
    event,
    kind,
    recorded_at,
    run_id,
    capture_id,
    url,
    page_path,
    actor,
    reason
from source
