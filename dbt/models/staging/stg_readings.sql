with source as (
    select * from {{ source('archive', 'readings') }}
)

select
    site,
    period,
    period_start,
    manifest,
    capture_id,
    run_id,
    release,
    outcome,
    reason,
    captured_at,
    request_kind,
    url,
    status,
    page_path,
    final_page_path,
    body_sha256,
    repeats,
    offers as offer_count,
    imported as is_imported
from source
