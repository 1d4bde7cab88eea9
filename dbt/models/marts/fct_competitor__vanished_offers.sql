{{ incremental_by_period() }}

with periods as (
    select * from {{ ref('int_periods') }}
),

pages as (
    select * from {{ ref('int_pages') }}
    where {{ due(remember=true) }}
),

sightings as {{ inlined() }}(
    select
        offers.*,
        periods.period_number
    from {{ ref('int_histories') }} as offers
    inner join periods on offers.site = periods.site and offers.period = periods.period
    where {{ due('offers', remember=true) }}
),

conflicts as (
    select * from {{ ref('int_sightings') }}
    where is_conflict and {{ due(remember=true) }}
),

-- A row that does not count has no sighting, but it shows that its offer is there, at any address.
disputed as (
    select distinct
        period,
        against_observation_id
    from {{ ref('fct_competitor__held_rows') }}
    where hold_state != 'released' and {{ due(remember=true) }}
),

-- Of the sightings before the due periods, only an offer's last can end in one of them.
open_sightings as (
    select
        site,
        history_id,
        max(period_number) as period_number
    from sightings
    where not {{ due() }}
    group by site, history_id
    union all
    select
        site,
        history_id,
        period_number
    from sightings
    where {{ due() }}
),

followed as (
    select
        site,
        history_id,
        period_number,
        lead(period_number) over (partition by history_id order by period_number) as next_number
    from open_sightings
),

-- The sightings that are not followed by one in the site's next period, if it has one.
last_sightings as (
    select
        sightings.*,
        followed.next_number
    from followed
    inner join periods
        on followed.site = periods.site and followed.period_number + 1 = periods.period_number
    inner join sightings
        on
            followed.history_id = sightings.history_id
            and followed.period_number = sightings.period_number
    where followed.next_number is distinct from periods.period_number
),

listings as (
    select
        site,
        period,
        page_path
    from pages
    where is_listing
    union distinct
    select
        site,
        period,
        source_page_path as page_path
    from sightings
    where not is_own_page
),

-- An offer or a link may have moved to another listing, so all must be read to call it absent.
unread_listings as (
    select distinct
        listings.site,
        listings.period as seen_period,
        pages.period
    from listings
    inner join pages on listings.site = pages.site and listings.page_path = pages.page_path
    where pages.page_state = 'incomplete' or pages.has_unread_links
),

absences as (
    select
        seen.site,
        periods.period,
        periods.period_start,
        periods.period_number,
        seen.offer_id,
        seen.history_id,
        seen.departure_date,
        seen.period as last_period,
        seen.period_number as last_number,
        seen.source_page_path,
        seen.price,
        {{ terms('seen') }},
        {{ evidence('seen') }},
        page_now.capture_id as absent_capture_id,
        page_now.release as absent_release,
        coalesce(page_now.captured_at, periods.discovered_at) as absent_at,
        case
            when conflicts.offer_id is not null or own_page.page_state = 'incomplete' then null
            when disputed.period is not null then null
            when unread_listings.site is not null and not seen.is_own_page then null
            when page_now.page_state = 'gone' then 'page_gone'
            when page_now.page_state = 'complete' then 'not_on_page'
            when page_now.page_state = 'incomplete' or seen.is_imported then null
            when unread_listings.site is not null and not page_then.is_listed then null
            when periods.is_discovery_complete then 'left_discovery'
        end as cause
    from last_sightings as seen
    inner join periods on seen.site = periods.site and seen.period_number < periods.period_number
    left join pages as page_then
        on
            seen.site = page_then.site
            and seen.period = page_then.period
            and seen.source_page_path = page_then.page_path
    left join pages as page_now
        on
            seen.site = page_now.site
            and periods.period = page_now.period
            and seen.source_page_path = page_now.page_path
    left join pages as own_page
        on
            seen.site = own_page.site
            and periods.period = own_page.period
            and seen.page_path = own_page.page_path
    left join unread_listings
        on
            seen.site = unread_listings.site
            and seen.period = unread_listings.seen_period
            and periods.period = unread_listings.period
    left join conflicts on seen.offer_id = conflicts.offer_id and periods.period = conflicts.period
    left join disputed
        on
            seen.observation_id = disputed.against_observation_id
            and periods.period = disputed.period
    where
        coalesce(periods.period_number < seen.next_number, true)
        and {{ remembered('seen.period_start', 'periods.period_start') }}
),

-- The operator's edit of the rules took the page off the list, and the site did not.
edited_out as (
    select
        absences.observation_id,
        absences.period_number
    from absences
    inner join {{ ref('int_edits') }} as edits
        on
            absences.site = edits.site
            and absences.last_number < edits.period_number
            and absences.period_number >= edits.period_number
    left join {{ ref('int_edits') }} as named
        on
            edits.site = named.site
            and edits.period = named.period
            and absences.source_page_path = named.page_path
            and named.kind = 'page_left'
    left join pages
        on
            edits.site = pages.site
            and edits.period = pages.period
            and absences.source_page_path = pages.page_path
            and pages.is_listed
    where absences.cause = 'left_discovery' and edits.kind = 'rules_edited'
    group by absences.observation_id, absences.period_number
    having count(named.site) = 0 and count(pages.site) < count(*)
),

comparisons as (
    select distinct
        offer_id,
        period
    from {{ ref('int_comparisons') }}
    where change = 'vanished' and {{ due() }}
),

first_absences as (
    select absences.* from absences
    left join edited_out
        on
            absences.observation_id = edited_out.observation_id
            and absences.period_number = edited_out.period_number
    where absences.cause is not null and edited_out.observation_id is null
    qualify row_number() over (
        partition by absences.observation_id order by absences.period_number
    ) = 1
)

select
    absent.site,
    absent.period,
    absent.period_start,
    absent.offer_id,
    absent.history_id,
    absent.cause,
    absent.last_period,
    absent.price,
    {{ terms('absent') }},
    {{ evidence('absent') }},
    absent.absent_capture_id,
    absent.absent_at,
    absent.cause = 'not_on_page'
    and absent.absent_release != absent.release
    and comparisons.offer_id is null as is_parser_change
from first_absences as absent
left join comparisons
    on absent.offer_id = comparisons.offer_id and absent.period = comparisons.period
where coalesce(absent.departure_date > cast(absent.absent_at as date), true) and {{ due('absent') }}
