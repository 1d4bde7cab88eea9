{{ config(materialized='view', meta={'sorted_by': ['country', 'product_key', 'product_id']}) }}

select
    items.country,
    items.product_key,
    items.product_id,
    items.size,
    {{ from_mills('items.price_mills') }} as price,
    {{ from_mills('items.new_mills') }} as new_price,
    {{ from_mills('items.lowest_30d_mills') }} as lowest_price_30d
from {{ ref('int_advice_items') }} as items
inner join {{ ref('int_due_advice') }} as advice
    on items.country = advice.country and items.product_key = advice.product_key
