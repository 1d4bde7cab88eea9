with periods as (
    select
        *,
        -- The archive's latest commit stands for today, so that no result depends on the clock.
        coalesce(
            lead(period_start) over (partition by site order by period_number),
            if({{ is_retired('site') }}, period_end, cast(max(committed_at) over () as date))
        ) as next_start,
        -- No day is expected of a site that has become weekly.
        if(
            lead(row_cadence) over (partition by site order by period_number) = 'weekly',
            'weekly',
            coalesce(row_cadence, cadence)
        ) as gap_cadence,
        max(period_end) over (
            partition by site order by period_number rows unbounded preceding
        ) as covered_until
    from {{ ref('int_periods') }}
),

gaps as (
    select
        periods.site,
        periods.gap_cadence as cadence,
        periods.next_start,
        gap_day as period_start,
        case periods.gap_cadence
            when 'weekly' then {{ add_days('gap_day', 6) }}
            else gap_day
        end as period_end
    from periods
    cross join {{ each_day(add_days('covered_until', 1), 'next_start', 'gap_day') }}
    where periods.gap_cadence = 'daily' or gap_day = {{ week_start('gap_day') }}
),

calendar as (
    select
        site,
        cadence,
        period_start,
        period_end,
        period
    from periods
    union all
    select
        site,
        cadence,
        period_start,
        period_end,
        {{ period_name('period_start', 'cadence') }} as period
    from gaps
    where period_end < next_start
)

select
    calendar.site,
    calendar.period,
    calendar.period_start,
    calendar.period_end,
    periods.run_id,
    periods.run_status,
    periods.ending,
    periods.ending_reason,
    periods.url_count,
    periods.discovered_at,
    periods.is_discovery_complete,
    totals.page_count,
    totals.read_page_count,
    totals.offer_count,
    totals.conflict_count,
    totals.is_corrected,
    totals.price_fill,
    totals.regular_price_fill,
    totals.name_fill,
    totals.brand_fill,
    totals.sku_fill,
    totals.gtin_fill,
    totals.departure_date_fill,
    {{ ratio('totals.read_page_count', 'totals.page_count') }} as page_coverage,
    case
        when periods.site is null then 'missing'
        when periods.ending = 'blocked' then 'blocked'
        -- A correction can read again all that a quarantined run fetched.
        when periods.run_status = 'quarantined' and not periods.is_reread then 'quarantined'
        when coalesce(totals.read_page_count, 0) = 0 and coalesce(totals.offer_count, 0) = 0
            then case when periods.run_id is null then 'open' else 'missing' end
        when
            totals.read_page_count = totals.page_count
            and not totals.has_unread_links
            and periods.is_discovery_complete
            then 'complete'
        else 'partial'
    end as coverage
from calendar
left join periods on calendar.site = periods.site and calendar.period = periods.period
left join {{ ref('int_period_totals') }} as totals
    on calendar.site = totals.site and calendar.period = totals.period
