select * from {{ ref('dash_price_index') }}
qualify row_number() over (
    partition by country, dimension, member order by price_index is null asc, price_date desc
) = 1
