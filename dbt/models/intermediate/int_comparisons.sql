{{ incremental_by_period() }}
-- depends_on: {{ ref('int_due_sites') }}

select found.*
from {{ ref('stg_comparisons') }} as found
inner join {{ ref('int_readings') }} as readings
    on found.capture_id = readings.capture_id and found.release = readings.release
inner join {{ ref('int_manifests') }} as manifests
    on found.site = manifests.site and found.manifest = manifests.manifest
where readings.is_current and {{ due('found') }} and {{ due('readings') }}
-- A correction or a decision can give a row another past, with which it is then compared.
qualify row_number() over (
    partition by found.change, found.offer_id, found.capture_id order by found.manifest desc
) = 1
