with manifests as (
    select * from {{ ref('int_manifests') }}
),

acceptances as (
    select
        events.run_id,
        min(events.recorded_at) as accepted_at
    from {{ ref('stg_events') }} as events
    inner join manifests on events.site = manifests.site and events.manifest = manifests.manifest
    where events.kind = 'accepted'
    group by events.run_id
)

select
    runs.site,
    runs.period,
    runs.period_start,
    runs.manifest,
    runs.run_id,
    runs.kind,
    runs.started_at,
    runs.finished_at,
    runs.ending,
    runs.ending_reason,
    runs.recorded_status,
    runs.cause,
    runs.findings,
    runs.actor,
    runs.reason,
    acceptances.accepted_at,
    case when acceptances.run_id is null then runs.verdict else 'accepted' end as run_status,
    runs.verdict = 'passed' or acceptances.run_id is not null as is_counted
from {{ ref('stg_runs') }} as runs
inner join manifests on runs.site = manifests.site and runs.manifest = manifests.manifest
left join acceptances on runs.run_id = acceptances.run_id
qualify row_number() over (partition by runs.run_id, runs.period order by runs.manifest desc) = 1
