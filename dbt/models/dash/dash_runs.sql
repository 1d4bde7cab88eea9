with manifests as (
    select * from {{ ref('int_manifests') }}
),

works as (
    select
        run_id,
        sum(reading_count) as reading_count
    from manifests
    group by run_id
),

discoveries as (
    select * from manifests
    where url_count is not null
    qualify row_number() over (partition by run_id order by manifest desc) = 1
),

captures as (
    select
        site,
        period,
        sum(capture_count) as capture_count
    from manifests
    group by site, period
),

failures as (
    select
        run_id,
        count(*) as failure_count
    from {{ ref('stg_events') }}
    where kind = 'fetch_failed'
    group by run_id
),

-- Format 1 recorded no status, so it is derived here just as `pricetrail runs` derives it.
runs as (
    select
        runs.*,
        coalesce(runs.recorded_status, case
            when runs.ending = 'blocked' then 'blocked'
            when runs.run_status != 'passed' then 'quarantined'
            when runs.ending = 'capped' then 'capped'
            when runs.kind != 'collection' then 'ok'
            when
                runs.ending != 'done'
                or not discoveries.is_discovery_complete
                or discoveries.url_count = 0
                or failures.failure_count * 4 > captures.capture_count
                or (works.reading_count > 0 and totals.offer_count + totals.conflict_count = 0)
                then 'incomplete'
            else 'ok'
        end) as first_status
    from {{ ref('int_runs') }} as runs
    left join works on runs.run_id = works.run_id
    left join discoveries on runs.run_id = discoveries.run_id
    left join failures on runs.run_id = failures.run_id
    left join captures on runs.site = captures.site and runs.period = captures.period
    left join {{ ref('int_period_totals') }} as totals
        on runs.site = totals.site and runs.period = totals.period
)

select
    runs.* {{ without('recorded_status, first_status') }},
    sites.site_name,
    if(runs.first_status = 'quarantined' and runs.is_counted, 'accepted', runs.first_status)
        as status
from runs
inner join {{ ref('dim_sites') }} as sites on runs.site = sites.site
where {{ presented('runs') }}
