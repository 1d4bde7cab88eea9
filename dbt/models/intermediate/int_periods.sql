with manifests as (
    select * from {{ ref('int_manifests') }}
),

periods as (
    select
        site,
        period,
        period_start,
        period_end,
        cadence,
        count(*) as manifest_count,
        max(committed_at) as committed_at,
        max(case when url_count is not null then manifest end) as url_manifest
    from manifests
    group by site, period, period_start, period_end, cadence
),

readers as (
    select distinct run_id from manifests
    where reading_count > 0
),

-- A run that read nothing passes unjudged, so it cannot stand in for one that is in quarantine.
judged as (
    select runs.*
    from {{ ref('int_runs') }} as runs
    inner join readers on runs.run_id = readers.run_id
    where runs.kind = 'collection'
    qualify row_number() over (partition by runs.site, runs.period order by runs.manifest desc) = 1
),

collections as (
    select
        runs.*,
        judged.run_id is not null as is_judged
    from {{ ref('int_runs') }} as runs
    left join judged on runs.site = judged.site and runs.period = judged.period
    where
        runs.kind = 'collection'
        and (runs.run_id = judged.run_id or coalesce(judged.is_counted, true))
    -- A later run that could not reach the site takes nothing from one that did.
    qualify row_number() over (
        partition by runs.site, runs.period
        order by
            coalesce(runs.ending = 'unavailable' and runs.run_id != judged.run_id, false) asc,
            runs.manifest desc
    ) = 1
),

corrections as (
    select
        site,
        period,
        max(manifest) as manifest
    from {{ ref('int_runs') }}
    where kind = 'correction' and is_counted
    group by site, period
)

select
    periods.site,
    periods.period,
    periods.period_start,
    periods.period_end,
    periods.cadence,
    periods.committed_at,
    periods.url_manifest,
    discoveries.url_count,
    discoveries.row_cadence,
    discoveries.committed_at as discovered_at,
    collections.run_id,
    collections.run_status,
    collections.ending,
    collections.ending_reason,
    coalesce(corrections.manifest > collections.manifest, false) as is_reread,
    -- A sitemap that has lost half of its pages is believed only once the guard has let it pass.
    coalesce(
        discoveries.is_discovery_complete
        and collections.is_judged
        and collections.is_counted
        and collections.manifest >= periods.url_manifest,
        false
    ) as is_discovery_complete,
    row_number() over (
        partition by periods.site order by periods.period_start, periods.period_end
    ) as period_number,
    concat(
        cast(periods.manifest_count as string), ' ', cast(periods.committed_at as string)
    ) as revision
from periods
left join manifests as discoveries
    on periods.site = discoveries.site and periods.url_manifest = discoveries.manifest
left join collections on periods.site = collections.site and periods.period = collections.period
left join corrections on periods.site = corrections.site and periods.period = corrections.period
