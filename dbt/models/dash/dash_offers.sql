select
    offers.*,
    sites.site_name,
    coalesce(histories.series, {{ series_of('offers') }}) as series,
    lasts.last_price,
    lasts.last_price_observation_id
from {{ ref('dim_offers') }} as offers
inner join {{ ref('dim_sites') }} as sites on offers.site = sites.site
left join {{ ref('int_series') }} as histories on offers.history_id = histories.history_id
left join {{ ref('int_last_prices') }} as lasts
    on
        offers.observation_id = lasts.observation_id
        and lasts.period_start >= {{ remembered_from() }}
where offers.last_period_start >= {{ remembered_from() }}
