-- It must not call a part new before that part's rows are built.
-- depends_on: {{ ref('int_histories') }}, {{ ref('int_changes') }}
with periods as (
    select
        site,
        period_start,
        period_end,
        count(*) as manifest_count,
        max(committed_at) as committed_at,
        {{ days_between("date '1970-01-01'", 'period_start') }} as day_number
    from {{ ref('int_manifests') }}
    group by site, period_start, period_end
),

-- A period's rows depend on all earlier periods, and a week's also on the days within it.
reached as (
    select
        site,
        period_start,
        if(
            period_end > period_start,
            sum(manifest_count) over to_sunday,
            sum(manifest_count) over to_the_day
        ) as manifest_count,
        if(
            period_end > period_start,
            max(committed_at) over to_sunday,
            max(committed_at) over to_the_day
        ) as committed_at
    from periods
    window
        to_the_day as (
            partition by site order by day_number range between unbounded preceding and current row
        ),
        to_sunday as (
            partition by site order by day_number range between unbounded preceding and 6 following
        )
)

select
    reached.site,
    sites.site_name,
    sites.is_own,
    {{ part_start('reached') }} as part_start,
    min(reached.period_start) as first_period_start,
    max(reached.period_start) as last_period_start,
    {{ whole('max(reached.manifest_count)') }} as manifest_count,
    max(reached.committed_at) as committed_at
from reached
inner join {{ ref('dim_sites') }} as sites on reached.site = sites.site
where {{ presented('reached') }}
group by reached.site, sites.site_name, sites.is_own, part_start
