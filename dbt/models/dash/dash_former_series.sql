select distinct
    offers.site,
    histories.series,
    {{ series_of('offers') }} as former_series
from {{ ref('dim_offers') }} as offers
inner join {{ ref('int_series') }} as histories on offers.history_id = histories.history_id
where {{ series_of('offers') }} != histories.series
