with recommendations as (
    select * from {{ ref('stg_recommendations') }}
    where
        recommendation_id in (
            select standing.recommendation_id from {{ ref('fct_recommendations') }} as standing
            where standing.advice_status = 'open'
        )
)

select
    recommendations.country,
    recommendations.action,
    recommendations.recommendation_id,
    recommendations.name,
    recommendations.brand,
    recommendations.category,
    recommendations.colour,
    recommendations.currency,
    recommendations.rule,
    recommendations.advised_on,
    recommendations.valid_until,
    {{ json_text('item', 'product_id') }} as product_id,
    {{ json_text('item', 'size') }} as size,
    {{ to_amount(json_text('item', 'price')) }} as price,
    {{ to_amount(json_text('item', 'new_price')) }} as new_price,
    {{ to_amount(json_text('item', 'lowest_price_30d')) }} as lowest_price_30d
from recommendations
cross join {{ each_element('recommendations.items', 'item') }}
