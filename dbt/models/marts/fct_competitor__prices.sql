{{ incremental_by_period(is_in_order=true) }}

select
    {{ series('offers') }},
    offers.brand,
    offers.sku,
    offers.gtin,
    offers.mpn,
    offers.style,
    offers.colour,
    offers.size,
    offers.gender
from {{ ref('int_histories') }} as offers
where offers.departure_date is null and {{ due('offers') }}
