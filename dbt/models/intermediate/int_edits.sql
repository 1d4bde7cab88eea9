select distinct
    periods.site,
    periods.period,
    periods.period_start,
    periods.period_number,
    events.kind,
    coalesce(events.page_path, '') as page_path
from {{ ref('stg_events') }} as events
inner join {{ ref('int_manifests') }} as manifests
    on events.site = manifests.site and events.manifest = manifests.manifest
inner join {{ ref('int_periods') }} as periods
    on events.site = periods.site and events.period = periods.period
where events.kind in ('rules_edited', 'page_left', 'page_came')
