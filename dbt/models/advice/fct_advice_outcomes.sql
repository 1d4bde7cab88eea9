with recommendations as (
    select
        recommendation_id,
        country,
        product_key,
        category,
        action,
        rule,
        rule_version,
        coalesce(category, '') as category_word,
        min(applied_on) as applied_on,
        avg(ln({{ as_float('applied_price') }} / {{ as_float('price') }})) as log_price_ratio
    from {{ ref('int_applied_items') }}
    group by recommendation_id, country, product_key, category, action, rule, rule_version
),

-- Two markdowns in one window cannot be told apart, and two holds would count the same sales twice.
overlapping as (
    select distinct own.recommendation_id
    from recommendations as own
    inner join recommendations as other
        on own.country = other.country and own.product_key = other.product_key
    where
        own.recommendation_id != other.recommendation_id
        and {{ days_between('own.applied_on', 'other.applied_on') }} between -34 and 27
        and (
            other.action = 'markdown'
            or (own.action = 'hold' and other.applied_on < own.applied_on)
        )
),

others as (
    select
        products.country,
        products.applied_on,
        products.category_word,
        {{ as_float('products.units_before') }} as units_before,
        {{ as_float('products.units_after') }} as units_after
    from {{ ref('int_outcome_products') }} as products
    left join recommendations
        on
            products.country = recommendations.country
            and products.product_key = recommendations.product_key
            and products.applied_on = recommendations.applied_on
    where products.is_left_alone and recommendations.recommendation_id is null
),

sums as (
    select
        country,
        applied_on,
        category_word,
        count(*) as comparable_count,
        sum(units_after) as total_after,
        sum(units_after) / sum(units_before) as trend,
        sum(units_after * units_after) as after_squares,
        sum(units_after * units_before) as products,
        sum(units_before * units_before) as before_squares
    from others
    group by country, applied_on, category_word
    having count(*) >= 3 and sum(units_after) > 0
),

-- The standard error of the logarithm of a ratio of two sums.
trends as (
    select
        *,
        sqrt(
            greatest(after_squares - 2 * trend * products + trend * trend * before_squares, 0)
            * comparable_count / (comparable_count - 1)
        ) / total_after as trend_error
    from sums
),

joined as (
    select
        recommendations.*,
        own.units_before,
        own.units_after,
        trends.comparable_count,
        trends.trend,
        trends.trend_error,
        case
            when not cohorts.has_sales then 'awaiting_sales'
            when overlapping.recommendation_id is not null then 'overlapping'
            when coalesce(own.units_before, 0) = 0 or own.units_before + own.units_after < 10
                then 'too_few_sales'
            when trends.trend is null then 'no_comparables'
            else 'measured'
        end as outcome_status
    from recommendations
    inner join {{ ref('int_outcome_cohorts') }} as cohorts
        on
            recommendations.country = cohorts.country
            and recommendations.applied_on = cohorts.applied_on
            and recommendations.category_word = cohorts.category_word
    left join overlapping on recommendations.recommendation_id = overlapping.recommendation_id
    left join {{ ref('int_outcome_products') }} as own
        on
            recommendations.country = own.country
            and recommendations.applied_on = own.applied_on
            and recommendations.category_word = own.category_word
            and recommendations.product_key = own.product_key
    left join trends
        on
            recommendations.country = trends.country
            and recommendations.applied_on = trends.applied_on
            and recommendations.category_word = trends.category_word
),

-- Half a unit on each side keeps the logarithm of a small count finite, and nearly unbiased.
lifted as (
    select
        *,
        if(
            outcome_status = 'measured',
            ln({{ as_float('units_after + 0.5') }} / (units_before + 0.5) / trend),
            null
        ) as log_lift
    from joined
)

select
    recommendation_id,
    country,
    product_key,
    category,
    action,
    rule,
    rule_version,
    applied_on,
    outcome_status,
    units_before,
    units_after,
    comparable_count,
    round(trend_error, 6) as trend_error,
    round(units_before * trend, 6) as expected_units,
    round(exp(log_price_ratio), 6) as price_ratio,
    round(exp(log_lift), 6) as sales_ratio,
    log_lift + log_price_ratio >= if(action = 'markdown', 0, ln(0.9)) as is_success
from lifted
