{{ config(materialized='view') }}
-- depends_on: {{ ref('int_days') }}

-- Those of dash_departure_changes, which would rank them all first.
with changes as (
    select distinct
        period_start,
        departure_date
    from {{ ref('dash_changes') }}
    where departure_date is not null and period_start >= {{ a_year_ago() }}
)

select
    'period' as choice_of,
    {{ week_name('period_start') }} as choice
from changes

union distinct

select
    'month' as choice_of,
    {{ month_name('departure_date') }} as choice
from changes

union distinct

select
    'month' as choice_of,
    departure_month as choice
from {{ ref('dash_day_costs') }}
