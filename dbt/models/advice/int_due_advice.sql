{{ config(meta={'sorted_by': ['country', 'product_key']}) }}

with recorded as (
    select
        country,
        product_key
    from {{ ref('fct_recommendations') }}
    where is_current
),

rules as (
    select distinct
        rule,
        definition
    from {{ ref('int_advice_rules') }}
    where part = 'rule'
)

select
    advice.advised_on,
    advice.valid_until,
    advice.country,
    advice.product_key,
    advice.name,
    advice.brand,
    advice.category,
    advice.colour,
    advice.verdict as action,
    advice.currency,
    advice.price,
    advice.new_price,
    advice.limited_by,
    advice.lowest_price_30d,
    advice.market_price,
    advice.competitor_count,
    advice.marked_down_count,
    advice.sold_out_count,
    advice.rule,
    advice.rule_version,
    rules.definition as rule_definition,
    guardrails.guards,
    advice.snapshot_date,
    advice.advice_fingerprint
from {{ ref('fct_advice') }} as advice
inner join rules on advice.rule = rules.rule
inner join {{ ref('int_advice_guardrails') }} as guardrails on advice.country = guardrails.country
left join recorded
    on advice.country = recorded.country and advice.product_key = recorded.product_key
where advice.verdict in ('markdown', 'hold') and recorded.country is null
