{{ config(materialized='view') }}
-- A table would copy the description of every offer in history, in every run.

select
    offers.site,
    offers.offer_id,
    states.history_id,
    states.previous_offer_id,
    states.linked_by,
    {{ description('offers') }},
    states.first_period_start,
    offers.last_period,
    offers.last_period_start,
    states.period_count,
    offers.price,
    offers.regular_price,
    {{ terms('offers') }},
    offers.availability,
    {{ evidence('offers') }},
    states.offer_status
from {{ ref('int_offer_ends') }} as offers
inner join {{ ref('int_offer_states') }} as states
    on offers.offer_id = states.offer_id and offers.period_start = states.last_month
