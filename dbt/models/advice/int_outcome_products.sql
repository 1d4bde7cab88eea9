with cohorts as (
    select * from {{ ref('int_outcome_cohorts') }}
    where has_sales
),

members as (
    select
        cohorts.country,
        cohorts.applied_on,
        cohorts.category_word,
        cohorts.before_from,
        cohorts.before_until,
        cohorts.after_until,
        own.product_key,
        min(own.own_path) = max(own.own_path)
        and max(own.valid_to) >= cohorts.after_until as is_steady
    from cohorts
    inner join {{ ref('fct_own_prices') }} as own
        on cohorts.country = own.country and cohorts.category_word = coalesce(own.category, '')
    where own.valid_from <= cohorts.after_until and own.valid_to >= cohorts.before_from
    group by
        cohorts.country,
        cohorts.applied_on,
        cohorts.category_word,
        cohorts.before_from,
        cohorts.before_until,
        cohorts.after_until,
        own.product_key
),

-- The catalogue may not show these yet.
marked_down as (
    select distinct
        members.country,
        members.applied_on,
        members.product_key
    from members
    inner join {{ ref('int_applied_items') }} as applied
        on members.country = applied.country and members.product_key = applied.product_key
    where
        applied.action = 'markdown'
        and applied.applied_on between members.before_from and members.after_until
),

sold as (
    select
        members.country,
        members.applied_on,
        members.category_word,
        members.product_key,
        members.is_steady,
        greatest({{ total('if(sales.sold_on <= members.before_until, sales.units, 0)') }}, 0)
            as units_before,
        greatest({{ total('if(sales.sold_on >= members.applied_on, sales.units, 0)') }}, 0)
            as units_after
    from members
    inner join {{ ref('int_sales') }} as sales
        on members.country = sales.country and members.product_key = sales.product_key
    where sales.sold_on between members.before_from and members.after_until
    group by
        members.country,
        members.applied_on,
        members.category_word,
        members.product_key,
        members.is_steady
)

select
    sold.country,
    sold.applied_on,
    sold.category_word,
    sold.product_key,
    sold.units_before,
    sold.units_after,
    coalesce(sold.is_steady, false)
    and marked_down.product_key is null
    and sold.units_before > 0 as is_left_alone
from sold
left join marked_down
    on
        sold.country = marked_down.country
        and sold.applied_on = marked_down.applied_on
        and sold.product_key = marked_down.product_key
