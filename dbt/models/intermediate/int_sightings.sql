{{ incremental_by_period(is_in_order=true) }}

with redirects as (
    select * from {{ ref('int_pages') }}
    where redirects_to is not null and {{ due() }}
),

partial_pages as (
    select * from {{ ref('int_pages') }}
    where page_state = 'incomplete' and {{ due() }}
),

held as (
    select observation_id from {{ ref('int_holds') }}
    where hold_state != 'released' and {{ due() }}
),

observations as {{ inlined() }}(
    select
        found.*,
        readings.page_path as source_page_path,
        readings.is_corrected,
        readings.original_release,
        partial_pages.page_path is not null as is_page_partial,
        coalesce(redirects.redirects_to, found.page_path) as landing_path
    from {{ ref('stg_observations') }} as found
    inner join {{ ref('int_readings') }} as readings
        on found.capture_id = readings.capture_id and found.manifest = readings.manifest
    left join redirects
        on
            found.site = redirects.site
            and found.period = redirects.period
            and found.page_path = redirects.page_path
    left join redirects as gone
        on
            found.site = gone.site
            and found.period = gone.period
            and readings.page_path = gone.page_path
            and gone.is_absorbed
    left join partial_pages
        on
            found.site = partial_pages.site
            and found.period = partial_pages.period
            and readings.page_path = partial_pages.page_path
    left join held on found.observation_id = held.observation_id
    where
        readings.is_current
        and gone.page_path is null
        and held.observation_id is null
        and {{ due('found') }}
        and {{ due('readings') }}
),

-- Ranked apart from the other columns, which would make the sort several times larger.
outranked as (
    select observation_id
    from observations
    -- Without a redirect, this partition is the offer_id. With one, it also keeps an offer that is
    -- seen under its old and its new URL from counting twice.
    qualify row_number() over (
        partition by site, period, landing_path, departure_date, variant
        order by
            is_conflict asc,
            is_own_page desc,
            is_imported asc,
            page_path = landing_path desc,
            price is null asc,
            captured_at desc,
            observation_id asc
    ) > 1
)

select found.*
from observations as found
left join outranked on found.observation_id = outranked.observation_id
where outranked.observation_id is null
