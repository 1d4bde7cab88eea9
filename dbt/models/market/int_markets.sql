select
    site,
    country,
    if(
        min(currency) over (partition by country) = max(currency) over (partition by country),
        currency,
        null
    ) as country_currency,
    if(min(currency) over () = max(currency) over (), currency, null) as sole_currency
from {{ ref('dim_sites') }}
