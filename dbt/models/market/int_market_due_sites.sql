{{ config(tags=['by_period']) }}

with periods as (
    select * from {{ ref('int_periods') }}
),

changes as (
    select
        site,
        since
    from {{ ref('int_market_changes') }}
    union all
    select
        site,
        due_from as since
    from {{ ref('int_due_sites') }}
)

-- A change in the middle of a week makes all of that week due.
select
    periods.site,
    min(least(periods.period_start, changes.since)) as due_from
from periods
cross join changes
where changes.site in ('', periods.site) and changes.since <= periods.period_end
group by periods.site
