{{ incremental_by_market() }}
-- depends_on: {{ ref('int_market_due_sites') }}

-- Many shops mark only what is sold out, or list only what they sell. Where a site calls nothing in
-- stock, silence means that it is. Where it calls something so, silence is a doubt, unless it
-- covers all sizes of a garment: just those that are fully stocked have no size that is marked.
with silences as (
    select
        offers.site,
        offers.period
    from {{ ref('fct_competitor__prices') }} as offers
    where {{ market_due('offers', remember=true) }}
    group by 1, 2
    having {{ count_where(in_stock('offers')) }} = 0
),

{% set is_assumed %}
    (offers.availability = 'unknown' and (
        silences.site is not null
        or min(offers.size is not null and offers.availability = 'unknown')
        over (partition by offers.site, offers.period, matches.offer_key)
    ))
{% endset %}

sizes as {{ inlined() }}(
    select
        offers.site,
        offers.period,
        offers.period_start,
        offers.offer_id,
        offers.history_id,
        offers.regular_price,
        offers.availability,
        offers.is_page_partial,
        {{ terms('offers') }},
        {{ evidence('offers') }},
        matches.product_key,
        matches.offer_key,
        matches.kind,
        if(offers.price > 0, offers.price, null) as price,
        {{ is_assumed }} as is_assumed,
        coalesce(({{ in_stock('offers') }} or {{ is_assumed }}) and offers.price > 0, false)
            as is_on_sale
    from {{ ref('fct_competitor__prices') }} as offers
    inner join {{ ref('int_matches') }} as matches on offers.offer_id = matches.offer_id
    left join silences on offers.site = silences.site and offers.period = silences.period
    where {{ market_due('offers', remember=true) }}
),

changes as (
    select moves.* from {{ ref('fct_competitor__price_changes') }} as moves
    where {{ market_due('moves') }}
),

-- Size against size, so that the cheapest one selling out is no rise.
earlier as (
    select
        sizes.site,
        sizes.period,
        sizes.period_start,
        sizes.product_key,
        sizes.offer_key,
        {{ terms('sizes') }},
        lag(sizes.period_start) over in_order as previous_period_start,
        {{ logarithm('sizes.price') }} - case
            when lag(sizes.release) over in_order = sizes.release
                then lag({{ logarithm('sizes.price') }}) over in_order
            when lag(sizes.period_start) over in_order = changes.previous_period_start
                then {{ logarithm('nullif(changes.previous_price, 0)') }}
            -- Any other difference between two releases is the parser's, and no move is known.
            when lag(sizes.price) over in_order = sizes.price then {{ logarithm('sizes.price') }}
        end as move
    from sizes
    left join changes on sizes.observation_id = changes.observation_id
    where sizes.is_on_sale
    window in_order as (
        partition by sizes.history_id, sizes.product_key, {{ terms('sizes') }}
        order by sizes.period_start, sizes.period
    )
),

links as (
    select
        earlier.site,
        earlier.period,
        earlier.product_key,
        earlier.offer_key,
        earlier.currency,
        earlier.previous_period_start,
        {{ whole('avg(earlier.move)') }} as market_move
    from earlier
    where
        {{ market_due('earlier') }}
        and {{ remembered('earlier.previous_period_start', 'earlier.period_start') }}
        and earlier.previous_period_start < earlier.period_start
        and earlier.move is not null
    group by 1, 2, 3, 4, 5, 6
    qualify row_number() over (
        partition by
            earlier.site, earlier.period, earlier.product_key, earlier.offer_key, earlier.currency
        order by earlier.previous_period_start desc
    ) = 1
),

styles as (
    select
        sizes.*,
        count(*) over style as size_count,
        {{ count_where(in_stock('sizes') ~ ' or sizes.is_assumed') }} over style as in_stock_count,
        {{ count_where("sizes.availability = 'out_of_stock'") }} over style as sold_out_count,
        min(sizes.price) over style as lowest_price,
        max(sizes.price) over style as highest_price
    from sizes
    where {{ market_due('sizes') }}
    window style as (partition by sizes.site, sizes.period, sizes.product_key, sizes.offer_key)
),

marked as (
    {{ with_odd_sizes('styles', 'site, period, product_key, offer_key') }}
),

pairs as (
    select * from marked
    qualify row_number() over (
        partition by site, period, product_key
        order by
            kind = 'identical' desc,
            is_on_sale desc,
            price is null asc,
            is_odd_size asc,
            price asc,
            offer_id asc
    ) = 1
)

select
    pairs.site,
    pairs.period,
    pairs.period_start,
    pairs.product_key,
    pairs.offer_id,
    pairs.price,
    pairs.regular_price,
    pairs.lowest_price,
    pairs.highest_price,
    {{ terms('pairs') }},
    {{ evidence('pairs') }},
    pairs.is_on_sale,
    pairs.is_assumed as is_stock_assumed,
    pairs.sold_out_count = pairs.size_count and pairs.is_page_partial is not true as is_sold_out,
    pairs.size_count,
    pairs.in_stock_count,
    links.previous_period_start,
    links.market_move
from pairs
left join links
    on
        pairs.site = links.site
        and pairs.period = links.period
        and pairs.product_key = links.product_key
        and pairs.offer_key = links.offer_key
        and pairs.currency = links.currency
