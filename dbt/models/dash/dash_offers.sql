select
    offers.*,
    sites.site_name,
    histories.series
from {{ ref('dim_offers') }} as offers
inner join {{ ref('dim_sites') }} as sites on offers.site = sites.site
inner join {{ ref('int_series') }} as histories on offers.history_id = histories.history_id
