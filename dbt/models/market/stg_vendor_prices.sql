{{ config(materialized='view') }}

with source as (
    select * from {{ source('archive', 'vendor_prices') }}
)

select
    sequence,
    recorded_at,
    vendor,
    line,
    price_date,
    competitor,
    site,
    country,
    product_id,
    gtin,
    price,
    currency,
    in_stock as is_in_stock
from source
