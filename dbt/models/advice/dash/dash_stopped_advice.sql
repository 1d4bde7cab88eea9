select
    country,
    stopped_by,
    product_key,
    name,
    brand,
    category,
    colour,
    currency,
    price,
    market_price,
    competitor_count,
    rule
from {{ ref('fct_advice') }}
where verdict = 'stopped'
