select
    offers.site,
    histories.series,
    offers.departure_date,
    offers.history_id,
    offers.period_start,
    offers.period,
    offers.offer_id,
    offers.price,
    offers.price_max,
    offers.regular_price,
    {{ terms('offers') }},
    offers.availability,
    offers.seats_left,
    offers.is_corrected,
    {{ evidence('offers') }}
from {{ ref('int_histories') }} as offers
inner join {{ ref('dim_sites') }} as sites on offers.site = sites.site
left join {{ ref('int_series') }} as histories on offers.history_id = histories.history_id
where {{ presented('offers') }}
