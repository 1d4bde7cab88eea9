with latest as (
    select * from {{ ref('stg_applied_advice') }}
    qualify row_number() over (
        partition by recommendation_id, product_id order by sequence desc
    ) = 1
),

recommendations as (
    select * from {{ ref('stg_recommendations') }}
    where recommendation_id in (select latest.recommendation_id from latest)
),

items as (
    select
        recommendations.recommendation_id,
        recommendations.country,
        recommendations.product_key,
        recommendations.category,
        recommendations.action,
        recommendations.rule,
        recommendations.rule_version,
        {{ json_text('item', 'product_id') }} as product_id,
        {{ to_amount(json_text('item', 'price')) }} as price
    from recommendations
    cross join {{ each_element('recommendations.items', 'item') }}
)

select
    items.*,
    latest.applied_on,
    latest.applied_price
from items
inner join latest
    on items.recommendation_id = latest.recommendation_id and items.product_id = latest.product_id
where latest.is_applied
