select
    history_id,
    concat(page_path, '|', coalesce(variant, '')) as series
from {{ ref('dim_offers') }}
qualify row_number() over (
    partition by history_id order by last_period_start desc, offer_id asc
) = 1
