-- depends_on: {{ ref('int_days') }}
{% set since = days_ago(21) %}
{% set item = 'site, page_path, colour, departure_date' %}

with events as (
    select
        'price_drop' as alert_kind,
        offer_id,
        period_start,
        previous_period_start,
        observation_id,
        price,
        previous_price,
        currency,
        change_ratio
    from {{ ref('fct_competitor__price_changes') }}
    where price_change < 0 and period_start >= {{ since }}

    union all

    select
        'new_departure' as alert_kind,
        offer_id,
        period_start,
        null as previous_period_start,
        observation_id,
        price,
        null as previous_price,
        currency,
        null as change_ratio
    from {{ ref('fct_competitor__new_offers') }}
    where not is_parser_change and period_start >= {{ since }}

    union all

    select
        'sell_out' as alert_kind,
        offer_id,
        period_start,
        previous_period_start,
        observation_id,
        null as price,
        null as previous_price,
        null as currency,
        null as change_ratio
    from {{ ref('fct_competitor__stock_changes') }}
    where change = 'sell_out' and period_start >= {{ since }}
),

matches as (
    select distinct offer_id as matched_id from {{ ref('fct_matches') }}
),

-- The other pages' offers, of all history, need not be sorted.
pages as (
    select distinct
        offers.site as event_site,
        offers.page_path as event_path
    from {{ ref('dim_offers') }} as offers
    inner join events on offers.offer_id = events.offer_id
),

offers as (
    select
        offers.*,
        min(offers.first_period_start) over (partition by {{ item }}) as debut,
        max(matches.matched_id is not null) over (partition by {{ item }}) as is_matched
    from {{ ref('dim_offers') }} as offers
    inner join pages on offers.site = pages.event_site and offers.page_path = pages.event_path
    left join matches on offers.offer_id = matches.matched_id
),

described as (
    select
        events.* {{ without('offer_id, previous_period_start') }},
        offers.site,
        offers.name,
        offers.colour,
        offers.departure_date,
        offers.is_matched,
        coalesce(cast(events.previous_period_start as string), '') as origin,
        concat(
            events.alert_kind, '|', offers.site, '|', offers.page_path, '|',
            coalesce(offers.colour, ''), '|', coalesce(cast(offers.departure_date as string), '')
        ) as subject
    from events
    inner join offers on events.offer_id = offers.offer_id
    -- Another room on a known date is no new departure.
    where
        events.alert_kind != 'new_departure'
        or (offers.departure_date is not null and offers.debut = events.period_start)
)

select
    described.* {{ without('subject, origin') }},
    {{ md5_hex("concat(described.subject, '|to ', cast(described.period_start as string))") }}
        as alert_id,
    {{ md5_hex("concat(described.subject, '|from ', described.origin)") }}
        as origin_id,
    sites.site_name,
    described.period_start = sites.last_period_start as is_latest_period
from described
inner join {{ ref('dim_sites') }} as sites on described.site = sites.site
where not sites.is_own
qualify row_number() over (
    partition by described.subject, described.period_start
    order by
        coalesce(described.change_ratio, 0),
        described.price is null,
        described.price,
        described.observation_id
) = 1
