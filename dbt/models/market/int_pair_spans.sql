{{ config(materialized='view') }}

-- An offer is expected until it is known to have gone, however many periods were missed.
select
    offers.site,
    markets.country,
    matches.product_key,
    min(offers.first_period_start) as first_day,
    max(greatest(periods.period_end, case
        when vanished.period_start is not null then {{ add_days('vanished.period_start', -1) }}
        when offers.offer_status = 'moved' or {{ is_retired('offers.site') }}
            then periods.period_end
        else {{ add_days('offers.last_period_start', memory_days()) }}
    end)) as last_day
from {{ ref('int_matches') }} as matches
inner join {{ ref('dim_offers') }} as offers on matches.offer_id = offers.offer_id
inner join {{ ref('int_markets') }} as markets on offers.site = markets.site
inner join {{ ref('int_periods') }} as periods
    on offers.site = periods.site and offers.last_period = periods.period
left join {{ ref('fct_competitor__vanished_offers') }} as vanished
    on offers.observation_id = vanished.observation_id
group by offers.site, markets.country, matches.product_key
