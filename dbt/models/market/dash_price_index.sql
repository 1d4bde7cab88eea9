{{ config(materialized='view') }}

with today as (
    select max(price_date) as price_date from {{ ref('int_days') }}
    where not is_ahead
)

select
    figures.*,
    coalesce(sites.site_name, figures.member) as member_name
from {{ ref('fct_price_index') }} as figures
cross join today
left join {{ ref('dim_sites') }} as sites
    on if(figures.dimension = 'competitor', figures.member, null) = sites.site
where figures.price_date > {{ add_days('today.price_date', '-' ~ presented_days()) }}
