with sales as (
    select * from {{ ref('stg_sales') }}
    where
        sold_on >= (
            select min(cohorts.before_from) from {{ ref('int_outcome_cohorts') }} as cohorts
        )
    qualify row_number() over (
        partition by product_id, country, sold_on, channel order by sequence desc
    ) = 1
),

-- A SKU that has left the catalogue was still sold. One snapshot a month is enough to find it.
skus as (
    select * from {{ ref('int_monthly_skus') }}
    qualify row_number() over (partition by product_id order by sequence desc) = 1
)

select
    sales.country,
    skus.product_key,
    sales.sold_on,
    {{ total('sales.units') }} as units
from sales
inner join skus on sales.product_id = skus.product_id
group by sales.country, skus.product_key, sales.sold_on
