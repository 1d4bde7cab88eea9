-- depends_on: {{ ref('int_snapshots') }}
select
    snapshot_date,
    product_id,
    product_key,
    name,
    brand,
    gtin,
    mpn,
    category,
    style,
    colour,
    size,
    gender,
    country,
    currency,
    price,
    nullif(original_price, price) as original_price,
    cost,
    stock,
    image,
    season,
    exit_date
from {{ ref('stg_catalogue') }}
where {{ in_latest_import() }}
