with source as (
    select * from {{ source('archive', 'doubts') }}
)

select
    site,
    period,
    period_start,
    manifest,
    capture_id,
    release,
    suspicion,
    reason
from source
