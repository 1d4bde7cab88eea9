select
    offers.history_id,
    {{ series_of('offers') }} as series
from {{ ref('dim_offers') }} as offers
inner join {{ ref('int_offer_chains') }} as chains on offers.offer_id = chains.offer_id
qualify row_number() over (
    partition by offers.history_id order by offers.last_period_start desc, offers.offer_id asc
) = 1
