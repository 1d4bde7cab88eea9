{{ incremental_by_period() }}
-- depends_on: {{ ref('int_due_sites') }}

select holds.*
from {{ ref('stg_holds') }} as holds
inner join {{ ref('int_manifests') }} as manifests
    on holds.site = manifests.site and holds.manifest = manifests.manifest
where {{ due('holds') }}
qualify row_number() over (partition by holds.observation_id order by holds.manifest desc) = 1
