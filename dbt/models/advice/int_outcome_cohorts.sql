{#- The week before a markdown is left out, since a row of weekly sales may reach across it. #}
with cohorts as (
    select distinct
        country,
        applied_on,
        coalesce(category, '') as category_word,
        {{ add_days('applied_on', -34) }} as before_from,
        {{ add_days('applied_on', -7) }} as before_until,
        {{ add_days('applied_on', 27) }} as after_until
    from {{ ref('int_applied_items') }}
),

-- A day without a row sold nothing only if an imported file reaches across it.
files as (
    select
        country,
        min(sold_on) as first_day,
        max(sold_on) as last_day
    from {{ ref('stg_sales') }}
    group by country, sequence
),

covered as (
    select distinct
        files.country,
        covered_day
    from files
    cross join {{ each_day('files.first_day', 'files.last_day', 'covered_day') }}
),

-- Weekly rows and closed shops leave up to six days between two files. A lost week leaves more.
reaches as (
    select
        country,
        covered_day,
        {{ days_between(
            'covered_day', 'lead(covered_day) over (partition by country order by covered_day)'
        ) }} as to_next
    from covered
),

known as (
    select
        cohorts.country,
        cohorts.applied_on,
        cohorts.category_word,
        min(reaches.covered_day) <= min(cohorts.before_from)
        and max(reaches.covered_day) >= min(cohorts.after_until)
        and {{ count_where(
            'reaches.to_next > 7 and reaches.covered_day < cohorts.after_until'
        ) }} = 0 as has_sales
    from cohorts
    inner join reaches on cohorts.country = reaches.country
    where
        reaches.covered_day
        between {{ add_days('cohorts.before_from', -6) }} and {{ add_days('cohorts.after_until', 6) }}
    group by cohorts.country, cohorts.applied_on, cohorts.category_word
)

select
    cohorts.*,
    coalesce(known.has_sales, false) as has_sales
from cohorts
left join known
    on
        cohorts.country = known.country
        and cohorts.applied_on = known.applied_on
        and cohorts.category_word = known.category_word
