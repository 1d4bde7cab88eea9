with span as (
    select
        min(period_start) as first_day,
        max(period_end) as last_day,
        -- The archive's latest commit stands for today, so that no result depends on the clock.
        cast(max(committed_at) as date) as today
    from {{ ref('int_periods') }}
)

select
    price_date,
    price_date > span.today as is_ahead
from span
cross join {{ each_day('span.first_day', 'greatest(span.last_day, span.today)', 'price_date') }}
