with source as (
    select * from {{ source('archive', 'match_decisions') }}
)

select
    sequence,
    recorded_at,
    offer_key,
    product_key,
    status,
    kind,
    tier,
    score,
    evidence,
    model_version,
    actor,
    purpose,
    seen_offer_key
from source
