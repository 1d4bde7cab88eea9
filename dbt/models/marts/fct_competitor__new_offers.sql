{{ incremental_by_period() }}

with debuts as (
    select distinct
        offer_id,
        first_period_start as period_start
    from {{ ref('int_offer_spans') }}
    where {{ due(grain='month') }}
),

newcomers as (
    select offers.*
    from {{ ref('int_histories') }} as offers
    inner join debuts
        on offers.offer_id = debuts.offer_id and offers.period_start = debuts.period_start
    where offers.history_id = offers.offer_id and {{ due('offers') }}
),

new_pages as (
    select distinct
        site,
        period_start,
        source_page_path
    from newcomers
),

pages as (
    select * from {{ ref('int_pages') }}
    where {{ due(remember=true) }}
),

comparisons as (
    select * from {{ ref('int_comparisons') }}
    where change = 'new' and {{ due() }}
),

-- Seen for the first time is not new, unless an earlier period would have shown it.
absences as (
    select
        new_pages.*,
        periods.period as absent_period,
        periods.period_number as absent_number,
        pages.page_path is null as was_unlisted,
        pages.release as absent_release
    from new_pages
    inner join {{ ref('int_periods') }} as periods
        on new_pages.site = periods.site and new_pages.period_start > periods.period_start
    left join pages
        on
            periods.site = pages.site
            and periods.period = pages.period
            and new_pages.source_page_path = pages.page_path
    where
        {{ remembered('periods.period_start', 'new_pages.period_start') }}
        and coalesce(
            pages.page_state != 'incomplete',
            periods.is_discovery_complete and periods.ending = 'done'
        )
    qualify row_number() over (
        partition by new_pages.site, new_pages.period_start, new_pages.source_page_path
        order by periods.period_number desc
    ) = 1
),

-- The operator's edit of the rules put the page on the list, and the site did not.
edited_in as (
    select
        absences.site,
        absences.period_start,
        absences.source_page_path
    from absences
    inner join {{ ref('int_edits') }} as edits
        on
            absences.site = edits.site
            and absences.absent_number < edits.period_number
            and absences.period_start >= edits.period_start
    left join {{ ref('int_edits') }} as named
        on
            edits.site = named.site
            and edits.period = named.period
            and absences.source_page_path = named.page_path
            and named.kind = 'page_came'
    where absences.was_unlisted and edits.kind = 'rules_edited'
    group by absences.site, absences.period_start, absences.source_page_path
    having count(named.site) = 0
)

select
    newcomers.site,
    newcomers.period,
    newcomers.period_start,
    newcomers.offer_id,
    newcomers.history_id,
    newcomers.price,
    {{ terms('newcomers') }},
    {{ evidence('newcomers') }},
    absences.absent_period,
    coalesce(absences.absent_release != newcomers.release, false)
    and comparisons.offer_id is null as is_parser_change
from newcomers
inner join absences
    on
        newcomers.site = absences.site
        and newcomers.period_start = absences.period_start
        and newcomers.source_page_path = absences.source_page_path
left join comparisons
    on newcomers.offer_id = comparisons.offer_id and newcomers.capture_id = comparisons.capture_id
left join edited_in
    on
        newcomers.site = edited_in.site
        and newcomers.period_start = edited_in.period_start
        and newcomers.source_page_path = edited_in.source_page_path
where edited_in.site is null
qualify row_number() over (partition by newcomers.offer_id order by newcomers.period) = 1
