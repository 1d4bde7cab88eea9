with source as (
    select * from {{ source('archive', 'recommendations') }}
)

select
    sequence,
    recorded_at,
    recommendation_id,
    advised_on,
    valid_until,
    country,
    product_key,
    name,
    brand,
    category,
    colour,
    action,
    currency,
    price,
    new_price,
    limited_by,
    lowest_price_30d,
    market_price,
    competitor_count,
    marked_down_count,
    sold_out_count,
    rule,
    rule_version,
    rule_definition,
    guards,
    snapshot_date,
    items,
    evidence,
    advice_fingerprint
from source
