with spans as (
    select
        offer_id,
        min(first_period_start) as first_period_start,
        max(period_start) as last_month,
        max(period_count) as period_count
    from {{ ref('int_offer_spans') }}
    group by offer_id
),

vanishings as (
    select distinct observation_id from {{ ref('fct_competitor__vanished_offers') }}
    where not is_parser_change
),

chain_ends as (
    select
        chains.history_id,
        max(ends.last_period_start) as last_period_start
    from {{ ref('int_offer_chains') }} as chains
    inner join {{ ref('int_offer_ends') }} as ends on chains.offer_id = ends.offer_id
    group by chains.history_id
),

offers as (
    select
        spans.*,
        latest.site,
        latest.last_period_start,
        latest.departure_date,
        latest.observation_id,
        coalesce(chains.history_id, latest.offer_id) as history_id
    from spans
    inner join {{ ref('int_offer_ends') }} as latest
        on spans.offer_id = latest.offer_id and spans.last_month = latest.period_start
    left join {{ ref('int_offer_chains') }} as chains on latest.offer_id = chains.offer_id
)

select
    offers.offer_id,
    offers.last_month,
    offers.history_id,
    links.previous_offer_id,
    links.linked_by,
    offers.first_period_start,
    offers.period_count,
    case
        when offers.last_period_start = sites.last_period_start and not sites.is_retired
            then 'on_offer'
        when offers.last_period_start < chain_ends.last_period_start then 'moved'
        when vanishings.observation_id is not null then 'vanished'
        when offers.departure_date <= sites.last_period_start then 'departed'
        else 'unseen'
    end as offer_status
from offers
inner join {{ ref('dim_sites') }} as sites on offers.site = sites.site
left join {{ ref('int_offer_links') }} as links on offers.offer_id = links.offer_id
left join chain_ends on offers.history_id = chain_ends.history_id
left join vanishings on offers.observation_id = vanishings.observation_id
