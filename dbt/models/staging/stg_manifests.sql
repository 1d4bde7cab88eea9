with source as (
    select * from {{ source('archive', 'manifests') }}
)

select
    site,
    period,
    period_start,
    manifest,
    period_end,
    cadence,
    committed_at,
    run_id,
    country,
    locale,
    currency,
    legal_status,
    url_count,
    captures as capture_count,
    readings as reading_count,
    urls_complete as is_discovery_complete,
    blocked as is_blocked,
    simulated as is_simulated,
    name as file_name,
    coalesce(row_cadence, cadence) as row_cadence,
    nullif(trim(alias), '') as site_alias
from source
