with source as (
    select * from {{ source('archive', 'comparisons') }}
)

select
    site,
    period,
    period_start,
    manifest,
    change,
    offer_id,
    capture_id,
    release,
    previous_capture_id,
    previous_release,
    previous_period_start,
    previous_price
from source
