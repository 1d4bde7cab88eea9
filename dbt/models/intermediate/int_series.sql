select
    offers.history_id,
    {{ series_of('offers') }} as series
from {{ ref('dim_offers') }} as offers
qualify row_number() over (
    partition by offers.history_id order by offers.last_period_start desc, offers.offer_id asc
) = 1
