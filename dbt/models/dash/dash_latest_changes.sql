{{ config(materialized='table') }}

{% set shared = [
    'site', 'period', 'offer_id', 'price', 'currency', 'price_basis', 'price_unit', 'observation_id'
] %}

with changes as (
    select
        changes.{{ shared | join(', changes.') }},
        changes.change,
        changes.previous_price,
        changes.previous_observation_id,
        changes.change_ratio,
        changes.cause
    from {{ ref('dash_changes') }} as changes
    inner join {{ ref('dim_sites') }} as sites
        on changes.site = sites.site and changes.period = sites.last_period
    where not sites.is_retired and {{ in_latest_periods('changes') }}

    union all

    select
        markdowns.{{ shared | join(', markdowns.') }},
        'markdown' as change,
        markdowns.regular_price as previous_price,
        markdowns.observation_id as previous_observation_id,
        -markdowns.markdown_depth as change_ratio,
        cast(null as string) as cause
    from {{ ref('fct_competitor__markdowns') }} as markdowns
    inner join {{ ref('dim_sites') }} as sites
        on markdowns.site = sites.site and markdowns.period = sites.last_period
    where
        not sites.is_retired
        and not sites.is_own
        and markdowns.period_start >= {{ presented_from() }}
        and {{ in_latest_periods('markdowns') }}
)

select
    changes.*,
    offers.name,
    offers.colour,
    offers.variant,
    offers.size,
    offers.operator,
    offers.destination,
    offers.departure_date,
    row_number() over (
        partition by changes.change
        order by
            coalesce(abs(changes.change_ratio), 0) desc,
            changes.site asc,
            offers.page_path asc,
            coalesce(cast(offers.departure_date as string), offers.variant, '') asc,
            changes.offer_id asc
    ) as change_rank
from changes
inner join {{ ref('dim_offers') }} as offers on changes.offer_id = offers.offer_id
