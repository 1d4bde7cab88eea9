{{ incremental_by_period() }}

with listed as (
    select urls.* from {{ ref('stg_urls') }} as urls
    inner join {{ ref('int_periods') }} as periods
        on urls.site = periods.site and urls.manifest = periods.url_manifest
    where {{ due('urls') }}
),

current_readings as (
    select
        *,
        coalesce(repeats, capture_id) as slot_id,
        max(if(request_kind = 'page' and is_suspect is not true, captured_at, null))
            over (partition by site, period, page_path, is_imported) as last_sound_at
    from {{ ref('int_readings') }}
    where is_current and {{ due() }}
),

-- A doubted answer at a site's former origin says nothing once the page was read at the new one.
readings as (
    select found.* from current_readings as found
    left join listed on found.slot_id = listed.capture_id
    where (
        found.request_kind = 'page'
        and found.is_suspect
        and found.captured_at < found.last_sound_at
        and listed.capture_id is null
    ) is not true
),

follow_ups as (
    select
        readings.site,
        readings.period,
        readings.period_start,
        readings.page_path,
        readings.is_imported,
        asked.request_kind,
        asked.follow_up_capture_id
    from {{ ref('stg_follow_ups') }} as asked
    inner join readings
        on asked.capture_id = readings.capture_id and asked.manifest = readings.manifest
    where {{ due('asked') }}
),

-- All that makes up a page: what discovery listed, what was read, and what a reading asked for.
parts as (
    select
        urls.site,
        urls.period,
        urls.period_start,
        false as is_imported,
        true as is_listed,
        false as is_listing,
        coalesce(readings.page_path, urls.page_path) as page_path,
        readings.capture_id is null as is_lacking
    from listed as urls
    left join readings on urls.capture_id = readings.slot_id

    union all

    select
        site,
        period,
        period_start,
        is_imported,
        false as is_listed,
        outcome = 'listing' as is_listing,
        page_path,
        outcome in ('failed', 'aborted') or coalesce(is_suspect, false) as is_lacking
    from readings

    union all

    select
        follow_ups.site,
        follow_ups.period,
        follow_ups.period_start,
        follow_ups.is_imported,
        false as is_listed,
        follow_ups.request_kind = 'page' as is_listing,
        follow_ups.page_path,
        -- An API that answers 404 says nothing about the offers of a page that still stands.
        follow_ups.request_kind != 'page' and (
            coalesce(readings.outcome, 'failed') in ('failed', 'aborted', 'gone')
            or coalesce(readings.is_suspect, false)
        ) as is_lacking
    from follow_ups
    left join readings on follow_ups.follow_up_capture_id = readings.slot_id
),

pages as (
    select
        site,
        period,
        period_start,
        page_path,
        is_imported,
        max(is_listed) as is_listed,
        max(is_listing) as is_listing,
        max(is_lacking) as is_lacking
    from parts
    group by site, period, period_start, page_path, is_imported
),

unread_links as (
    select distinct
        follow_ups.site,
        follow_ups.period,
        follow_ups.page_path
    from follow_ups
    left join readings on follow_ups.follow_up_capture_id = readings.slot_id
    where follow_ups.request_kind = 'page' and readings.capture_id is null
),

first_captures as (
    select
        *,
        -- A newer release may have read a page's API again, and not the page.
        first_value(release) over (
            partition by site, period, page_path, is_imported
            order by offer_count desc, request_kind = 'page' asc, capture_id asc
        ) as offers_release
    from readings
    qualify row_number() over (
        partition by site, period, page_path, is_imported
        order by request_kind = 'page' desc, outcome = 'gone' asc, captured_at desc, capture_id asc
    ) = 1
),

answers as (
    select
        pages.*,
        first_captures.capture_id,
        first_captures.offers_release as release,
        first_captures.captured_at,
        first_captures.outcome,
        coalesce(first_captures.is_suspect, false) as is_suspect,
        case
            -- A product that is sent on to its category has not moved there.
            when first_captures.outcome in ('gone', 'listing') then null
            when first_captures.request_kind = 'page'
                then nullif(first_captures.final_page_path, pages.page_path)
        end as redirects_to
    from pages
    left join first_captures
        on
            pages.site = first_captures.site
            and pages.period = first_captures.period
            and pages.page_path = first_captures.page_path
            and pages.is_imported = first_captures.is_imported
)

select
    answers.site,
    answers.period,
    answers.period_start,
    answers.page_path,
    answers.is_listed,
    answers.is_listing,
    answers.capture_id,
    answers.release,
    answers.captured_at,
    answers.redirects_to,
    unread_links.page_path is not null as has_unread_links,
    -- What was read here belongs to a page that stands for itself.
    targets.page_path is not null as is_absorbed,
    case
        when targets.page_path is not null and not answers.is_suspect then 'gone'
        when answers.is_lacking then 'incomplete'
        when answers.outcome = 'gone' then 'gone'
        else 'complete'
    end as page_state
from answers
left join answers as targets
    on
        answers.site = targets.site
        and answers.period = targets.period
        and answers.redirects_to = targets.page_path
        and answers.is_imported = targets.is_imported
        and targets.redirects_to is null
left join unread_links
    on
        answers.site = unread_links.site
        and answers.period = unread_links.period
        and answers.page_path = unread_links.page_path
qualify row_number() over (
    partition by answers.site, answers.period, answers.page_path order by answers.is_imported
) = 1
