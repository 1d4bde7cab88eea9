{{ config(materialized='view', meta={'sorted_by': ['country', 'product_key', 'site']}) }}

select evidence.*
from {{ ref('int_advice_evidence') }} as evidence
inner join {{ ref('int_due_advice') }} as advice
    on evidence.country = advice.country and evidence.product_key = advice.product_key
