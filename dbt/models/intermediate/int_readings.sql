{{ incremental_by_period() }}
-- depends_on: {{ ref('int_due_sites') }}

with doubted as (
    select distinct
        capture_id,
        release
    from {{ ref('stg_doubts') }}
    where {{ due() }}
),

held as (
    select distinct
        capture_id,
        release
    from {{ ref('int_holds') }}
    where hold_state != 'released' and {{ due() }}
),

counted as (
    select
        readings.*,
        doubted.capture_id is not null as is_doubted,
        doubted.capture_id is not null or held.capture_id is not null as is_suspect,
        first_value(readings.release) over history as original_release,
        first_value(readings.manifest) over history as original_manifest,
        row_number() over history > 1 as is_corrected,
        lead(readings.manifest) over history is null as is_latest
    from {{ ref('stg_readings') }} as readings
    inner join {{ ref('int_manifests') }} as manifests
        on readings.site = manifests.site and readings.manifest = manifests.manifest
    inner join {{ ref('int_runs') }} as runs
        on readings.run_id = runs.run_id and readings.period = runs.period
    left join doubted
        on readings.capture_id = doubted.capture_id and readings.release = doubted.release
    left join held on readings.capture_id = held.capture_id and readings.release = held.release
    where runs.is_counted and {{ due('readings') }}
    window history as (partition by readings.capture_id order by readings.manifest)
)

select
    * {{ without('is_doubted, original_manifest, is_latest') }},
    row_number() over (
        partition by coalesce(repeats, capture_id)
        order by
            is_latest desc,
            is_doubted asc,
            is_doubted and offer_count > 0 desc,
            captured_at desc,
            original_manifest desc
    ) = 1 as is_current
from counted
