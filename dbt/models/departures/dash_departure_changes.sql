{{ config(materialized='view') }}
-- depends_on: {{ ref('int_days') }}

select
    changes.change,
    changes.site,
    offers.country,
    changes.period,
    {{ week_name('changes.period_start') }} as week,
    offers.name,
    offers.variant,
    offers.colour,
    offers.size,
    offers.operator,
    offers.destination,
    coalesce(offers.destination, offers.name) as bound_for,
    changes.departure_date,
    {{ month_name('changes.departure_date') }} as departure_month,
    changes.price,
    changes.previous_price,
    changes.change_ratio,
    {{ terms('changes') }},
    changes.cause,
    changes.offer_id,
    changes.observation_id,
    changes.previous_observation_id,
    row_number() over (
        partition by changes.change
        order by
            changes.period_start desc,
            coalesce(abs(changes.change_ratio), 0) desc,
            changes.site asc,
            offers.page_path asc,
            changes.departure_date asc,
            changes.offer_id asc,
            changes.period asc
    ) as change_rank
from {{ ref('dash_changes') }} as changes
inner join {{ ref('dim_offers') }} as offers on changes.offer_id = offers.offer_id
where changes.departure_date is not null and changes.period_start >= {{ a_year_ago() }}
