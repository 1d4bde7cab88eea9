{{ incremental_by_period(is_in_order=true) }}

select
    {{ series('offers') }},
    offers.departure_date,
    offers.return_date,
    offers.duration_days,
    offers.seats_left,
    offers.operator,
    offers.destination,
    {{ days_between('cast(offers.captured_at as date)', 'offers.departure_date') }} as lead_days
from {{ ref('int_histories') }} as offers
where offers.departure_date is not null and {{ due('offers') }}
