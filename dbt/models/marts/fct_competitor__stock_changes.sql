{{ incremental_by_period() }}
{% set item = 'site, page_path, colour, departure_date' %}

with comparisons as (
    select * from {{ ref('int_comparisons') }}
    where change in ('sold_out', 'restocked') and {{ due() }}
),

sightings as {{ inlined() }}(
    select
        offers.*,
        -- Many sites mark only what is sold out.
        {{ in_stock('offers') }}
        or (offers.availability = 'unknown' and offers.price is not null) as is_on_sale
    from {{ ref('int_histories') }} as offers
    where {{ due('offers', remember=true) }}
),

-- No due period is compared with one before the item was last on sale.
last_sales as (
    select
        {{ item }},
        max(period_start) as period_start
    from sightings
    where is_on_sale and not {{ due() }}
    group by {{ item }}
),

sizes as {{ inlined() }}(
    select
        offers.*,
        comparisons.offer_id is not null as is_compared
    from sightings as offers
    left join last_sales
        on
            offers.site = last_sales.site
            and offers.page_path = last_sales.page_path
            and offers.colour is not distinct from last_sales.colour
            and offers.departure_date is not distinct from last_sales.departure_date
    left join comparisons
        on offers.offer_id = comparisons.offer_id and offers.capture_id = comparisons.capture_id
    where coalesce(offers.period_start >= last_sales.period_start, true)
),

stocks as (
    select
        {{ item }},
        period,
        period_start,
        max(is_on_sale) as is_in_stock,
        -- Another size, which is held or unread, may still be on sale.
        min(
            coalesce(availability = 'out_of_stock', false)
            and (is_page_partial is not true or variant is null)
        ) as is_sold_out,
        max(is_page_partial is true) as is_partial,
        max(is_compared) as is_compared,
        min(release) as release,
        coalesce(min(if(is_on_sale, observation_id, null)), min(observation_id)) as observation_id
    from sizes
    group by {{ item }}, period, period_start
),

changes as (
    select
        observation_id,
        lag(period_start) over in_order as previous_period_start,
        case
            -- A difference between two releases is the parser's, unless a comparison found it too.
            when lag(release) over in_order != release and not is_compared then null
            when is_sold_out and lag(is_in_stock) over in_order then 'sell_out'
            when is_in_stock and lag(is_sold_out) over in_order then 'restock'
        end as change
    from stocks
    -- A page that was read in part and shows nothing on sale leaves that to the next period.
    where is_in_stock or is_sold_out or not is_partial
    window in_order as (partition by {{ item }} order by period_start, period)
)

select
    offers.site,
    offers.period,
    offers.period_start,
    offers.offer_id,
    offers.history_id,
    changes.change,
    changes.previous_period_start,
    offers.price,
    {{ terms('offers') }},
    {{ evidence('offers') }}
from changes
inner join {{ ref('int_histories') }} as offers on changes.observation_id = offers.observation_id
where
    changes.change is not null
    and {{ remembered('changes.previous_period_start', 'offers.period_start') }}
    and {{ due('offers') }}
