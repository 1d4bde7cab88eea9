-- Only a snapshot that a wrong clock dated in the future can be followed by an earlier one.
select
    sequence,
    snapshot_date,
    recorded_at
from {{ ref('int_catalogue_imports') }}
qualify snapshot_date = min(snapshot_date) over (order by sequence desc rows unbounded preceding)
