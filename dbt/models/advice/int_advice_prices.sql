-- Sizes that cost the same today get the same new price, so the dearest to buy sets their floor.
with tiers as (
    select
        country,
        product_key,
        price_mills,
        if(count(cost_mills) = count(*), max(cost_mills), null) as cost_mills
    from {{ ref('int_advice_skus') }}
    where price_mills is not null
    group by country, product_key, price_mills
),

bounds as (
    select
        tiers.*,
        coalesce(guardrails.guardrails_country, '') as guardrails_country,
        cast(round(tiers.price_mills * least(
            {{ as_float('positions.market_mills') }} / positions.price_mills
            * (10000 + positions.target_bp) / 10000,
            1
        )) as int64) as target_mills,
        {{ divide_up(
            'tiers.cost_mills * (10000 + guardrails.vat_bp)', '10000 - guardrails.margin_floor_bp'
        ) }} as floor_mills,
        {{ divide_up('tiers.price_mills * (10000 - guardrails.greatest_step_bp)', 10000) }}
            as step_mills,
        least(
            {{ divide_down('tiers.price_mills * (10000 - guardrails.least_step_bp)', 10000) }},
            tiers.price_mills - 1
        ) as most_mills
    from tiers
    inner join {{ ref('int_advice_positions') }} as positions
        on tiers.country = positions.country and tiers.product_key = positions.product_key
    inner join {{ ref('int_advice_guardrails') }} as guardrails
        on tiers.country = guardrails.country
    where positions.action = 'markdown'
),

aims as (
    select
        *,
        greatest(floor_mills, step_mills) as least_mills,
        greatest(target_mills, floor_mills, step_mills) as aim_mills
    from bounds
    where floor_mills is not null
),

sides as (
    select 0 as side
    union all
    select 1 as side
),

-- For each ending, the last price with it up to the aim, and the first after.
candidates as (
    select
        aims.*,
        endings.ending_mills + endings.ending_every_mills * (
            sides.side - 1 + {{ divide_down(
                'aims.aim_mills + endings.ending_every_mills - endings.ending_mills',
                'endings.ending_every_mills'
            ) }}
        ) as new_mills
    from aims
    inner join {{ ref('int_advice_rules') }} as endings
        on aims.guardrails_country = coalesce(endings.country, '')
    cross join sides
    where endings.part = 'ending' and aims.aim_mills <= aims.most_mills
),

chosen as (
    select *
    from candidates
    where new_mills between least_mills and most_mills
    qualify row_number() over (
        partition by country, product_key, price_mills
        order by abs(new_mills - aim_mills), new_mills
    ) = 1
)

select
    bounds.country,
    bounds.product_key,
    bounds.price_mills,
    chosen.new_mills,
    case
        when chosen.new_mills is null or chosen.least_mills <= chosen.target_mills then null
        when chosen.floor_mills >= chosen.step_mills then 'margin_floor'
        else 'greatest_step'
    end as limited_by,
    case
        when chosen.new_mills is not null then null
        when bounds.floor_mills is null then 'no_cost'
        when bounds.target_mills > bounds.most_mills then 'least_step'
        when bounds.floor_mills > bounds.most_mills then 'margin_floor'
        else 'price_ending'
    end as stopped_by
from bounds
left join chosen
    on
        bounds.country = chosen.country
        and bounds.product_key = chosen.product_key
        and bounds.price_mills = chosen.price_mills
