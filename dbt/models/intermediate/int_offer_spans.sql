{{ incremental_by_period(grain='month_before') }}

select
    ends.site,
    ends.period_start,
    ends.offer_id,
    min(months.first_period_start) as first_period_start,
    {{ total('months.period_count') }} as period_count
from {{ ref('int_offer_ends') }} as ends
inner join {{ ref('int_offer_months') }} as months
    on ends.offer_id = months.offer_id and ends.period_start >= months.period_start
where {{ due('ends', grain='month_before') }}
group by ends.site, ends.period_start, ends.offer_id
