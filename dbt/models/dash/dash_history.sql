select
    offers.site,
    {{ series_of('offers') }} as series,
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
    {{ evidence('offers') }},
    {{ part_start('offers') }} as part_start
from {{ ref('int_histories') }} as offers
inner join {{ ref('dim_sites') }} as sites on offers.site = sites.site
where {{ presented('offers') }}
