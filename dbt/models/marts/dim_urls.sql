{{ config(materialized='view') }}
-- Each site that has ended adds a day to read, so a table of this would cost more every year.

with discoveries as (
    select * from {{ ref('int_periods') }}
    where url_manifest is not null
    qualify row_number() over (partition by site order by url_manifest desc) = 1
)

select
    discoveries.site,
    discoveries.period,
    discoveries.period_start,
    discoveries.discovered_at,
    discoveries.is_discovery_complete,
    urls.url,
    urls.page_path,
    urls.capture_id
from {{ ref('stg_urls') }} as urls
inner join discoveries on urls.site = discoveries.site and urls.manifest = discoveries.url_manifest
where {{ in_latest_discoveries('urls') }}
