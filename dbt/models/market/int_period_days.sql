-- A weekly reading stands for the days of its own week, and for no other. Where a site changes
-- its cadence, a period ends when the next begins.
with periods as (
    select
        site,
        period,
        period_start,
        least(
            period_end,
            coalesce({{ add_days('lead(period_start) over in_order', -1) }}, period_end)
        ) as last_day
    from {{ ref('int_periods') }}
    window in_order as (partition by site order by period_number)
)

select
    periods.*,
    markets.country,
    days.price_date
from periods
inner join {{ ref('int_markets') }} as markets on periods.site = markets.site
inner join {{ ref('int_days') }} as days
    on periods.period_start <= days.price_date and periods.last_day >= days.price_date
