with source as (
    select * from {{ source('archive', 'applied_advice') }}
)

select
    sequence,
    recorded_at,
    recommendation_id,
    product_id,
    is_applied,
    applied_on,
    applied_price
from source
