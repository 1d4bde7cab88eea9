{{ incremental_by_period(is_read_whole=true) }}
{% set slot = "concat(coalesce(cast(departure_date as string), ''), '|', coalesce(variant, ''))" %}

with sightings as {{ inlined() }}(
    select
        site,
        period,
        period_start,
        offer_id,
        page_path,
        source_page_path,
        name,
        sku,
        size,
        departure_date,
        coalesce(colour, '') as colour,
        -- Many products share a name, so their brands, GTINs and paths' ends must agree too.
        concat(
            name, '|', coalesce(brand, ''), '|', coalesce(gtin, ''), '|', coalesce(sku, ''), '|',
            regexp_replace(regexp_replace(page_path, '/*([?].*)?$', ''), '^.*/', ''),
            regexp_replace(page_path, '^[^?]*', '')
        ) as label,
        regexp_replace(page_path, '^[^/]*[.:][^/]*/', '/') as hostless_path,
        {{ slot }} as slot
    from {{ ref('int_sightings') }}
    where not is_conflict and {{ due(remember=true) }}
),

pages as (
    select * from {{ ref('int_pages') }}
    where {{ due(remember=true) }}
),

-- The offers of a site's first period have nothing to continue.
beginnings as (
    select
        site,
        min(period_start) as period_start
    from sightings
    group by site
),

debuts as (
    select distinct
        spans.offer_id,
        spans.first_period_start as period_start
    from {{ ref('int_offer_spans') }} as spans
    inner join beginnings
        on spans.site = beginnings.site and spans.first_period_start > beginnings.period_start
    where {{ due('spans', grain='month') }}
),

newcomers as (
    select sightings.*
    from sightings
    inner join debuts
        on sightings.offer_id = debuts.offer_id and sightings.period_start = debuts.period_start
    where {{ due('sightings') }}
),

redirected as (
    select distinct
        newcomers.site,
        newcomers.period_start,
        newcomers.offer_id,
        newcomers.slot,
        newcomers.name,
        pages.page_path as old_path,
        pages.page_state as old_state
    from newcomers
    inner join pages on newcomers.site = pages.site and newcomers.page_path = pages.redirects_to
    where
        pages.period_start <= newcomers.period_start
        and {{ remembered('pages.period_start', 'newcomers.period_start') }}
),

by_redirect as (
    select
        redirected.site,
        redirected.period_start,
        redirected.offer_id,
        min(earlier.offer_id) as previous_offer_id,
        'redirect' as linked_by
    from redirected
    inner join sightings as earlier
        on
            redirected.site = earlier.site
            and redirected.old_path = earlier.page_path
            and redirected.slot = earlier.slot
    where
        earlier.period_start < redirected.period_start
        and {{ remembered('earlier.period_start', 'redirected.period_start') }}
        -- Shops also send a discontinued product on to another, whose name then differs.
        and (redirected.old_state is distinct from 'gone' or redirected.name = earlier.name)
    group by redirected.site, redirected.period_start, redirected.offer_id
    -- Of two pages that were merged into one, neither is the past of the result.
    having count(distinct earlier.offer_id) = 1
),

-- A page's path names its host, unless that is the site's first origin, which can change.
namesakes as (
    select
        newcomers.site,
        newcomers.period_start,
        newcomers.offer_id,
        earlier.offer_id as previous_offer_id,
        earlier.period_start as previous_period_start
    from newcomers
    inner join sightings as earlier
        on
            newcomers.site = earlier.site
            and newcomers.hostless_path = earlier.hostless_path
            and newcomers.slot = earlier.slot
            and coalesce(newcomers.name, '') = coalesce(earlier.name, '')
    where
        newcomers.offer_id != earlier.offer_id
        and earlier.period_start <= newcomers.period_start
        and {{ remembered('earlier.period_start', 'newcomers.period_start') }}
    qualify row_number() over (
        partition by newcomers.offer_id order by earlier.period_start desc, earlier.offer_id asc
    ) = 1
),

by_origin as (
    select
        site,
        period_start,
        offer_id,
        previous_offer_id,
        'origin' as linked_by
    from namesakes
    -- Two hosts that have the page at once are two shops.
    where previous_period_start < period_start
),

-- What tells an offer again: anywhere on the site, or on its page once its variant has another id.
articles as {{ inlined() }}(
    select
        site,
        period,
        period_start,
        offer_id,
        source_page_path,
        'sku' as linked_by,
        concat(sku, '|', colour, '|', slot) as article
    from sightings
    where sku is not null

    union all

    select
        site,
        period,
        period_start,
        offer_id,
        source_page_path,
        'name' as linked_by,
        concat(label, '|', colour, '|', slot) as article
    from sightings
    where name is not null

    union all

    select
        site,
        period,
        period_start,
        offer_id,
        source_page_path,
        'variant' as linked_by,
        concat(
            page_path, '|', coalesce(cast(departure_date as string), ''), '|', colour, '|',
            coalesce(size, sku)
        ) as article
    from sightings
    where coalesce(size, sku) is not null
),

new_articles as (
    select distinct
        articles.site,
        articles.linked_by,
        articles.article
    from articles
    inner join newcomers
        on articles.offer_id = newcomers.offer_id and articles.period = newcomers.period
),

holders as (
    select
        articles.site,
        articles.period,
        articles.period_start,
        articles.linked_by,
        articles.article,
        count(*) as holder_count,
        min(articles.offer_id) as offer_id,
        min(articles.source_page_path) as page_path
    from articles
    inner join new_articles
        on
            articles.site = new_articles.site
            and articles.linked_by = new_articles.linked_by
            and articles.article = new_articles.article
    group by
        articles.site, articles.period, articles.period_start, articles.linked_by, articles.article
),

handovers as (
    select
        *,
        lag(offer_id) over in_order as previous_offer_id,
        lag(page_path) over in_order as previous_page_path,
        lag(period_start) over in_order as previous_period_start,
        lag(holder_count) over in_order as previous_holder_count
    from holders
    window in_order as (partition by site, linked_by, article order by period_start, period)
),

-- An offer shares its SKU even while its price is held.
held_skus as (
    select
        site,
        period_start,
        offer_id,
        concat(sku, '|', coalesce(colour, ''), '|', {{ slot }}) as article
    from {{ ref('fct_competitor__held_rows') }}
    where
        sku is not null
        and hold_state != 'released'
        and cause not in ('not_the_page', 'other_product')
        and {{ due(remember=true) }}
),

shared_skus as (
    select distinct
        handovers.offer_id,
        handovers.period,
        handovers.article
    from handovers
    inner join held_skus
        on handovers.site = held_skus.site and handovers.article = held_skus.article
    where
        held_skus.period_start between handovers.previous_period_start and handovers.period_start
        and held_skus.offer_id != handovers.previous_offer_id
        and (
            held_skus.offer_id != handovers.offer_id
            or held_skus.period_start = handovers.previous_period_start
        )
),

by_article as (
    select
        handovers.site,
        handovers.period_start,
        handovers.offer_id,
        handovers.previous_offer_id,
        handovers.linked_by
    from handovers
    inner join newcomers
        on handovers.offer_id = newcomers.offer_id and handovers.period = newcomers.period
    left join pages as old_pages
        on
            handovers.site = old_pages.site
            and handovers.period = old_pages.period
            and handovers.previous_page_path = old_pages.page_path
    left join sightings as still_there
        on
            handovers.previous_offer_id = still_there.offer_id
            and handovers.period = still_there.period
    left join shared_skus
        on
            handovers.offer_id = shared_skus.offer_id
            and handovers.period = shared_skus.period
            and handovers.article = shared_skus.article
    where
        handovers.holder_count = 1
        and handovers.previous_holder_count = 1
        and handovers.previous_period_start < handovers.period_start
        and {{ remembered('handovers.previous_period_start', 'handovers.period_start') }}
        and still_there.offer_id is null
        and shared_skus.offer_id is null
        -- An old page that could not be read may still sell that article.
        and old_pages.page_state is distinct from 'incomplete'
),

links as (
    select * from by_origin
    union all
    select * from by_redirect
    union all
    select * from by_article
)

select * from links
qualify row_number() over (
    partition by offer_id order by linked_by = 'name', linked_by, previous_offer_id
) = 1
