select
    country,
    verdict,
    rule,
    stopped_by,
    count(*) as product_count
from {{ ref('fct_advice') }}
group by country, verdict, rule, stopped_by
