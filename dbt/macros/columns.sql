{# The columns that lead from a fact back to its page and parser. #}
{% macro evidence(table) -%}
    {{ table }}.observation_id, {{ table }}.capture_id, {{ table }}.release, {{ table }}.captured_at
{%- endmacro %}

{# What must be equal for two prices to be compared. #}
{% macro terms(table) -%}
    {{ table }}.currency, {{ table }}.price_basis, {{ table }}.price_unit
{%- endmacro %}

{# Whether a row is recent enough for the dash_* views. `sites` is an alias of dim_sites. #}
{% macro presented(table, sites='sites') -%}
    {{ table }}.period_start > {{ pricetrail.add_days(sites ~ '.last_period_start', -pricetrail.presented_days()) }}
    and {{ table }}.period_start >= {{ pricetrail.presented_from() }}
{%- endmacro %}

{#
    The first day that any site presents, as a literal, so that no older partition is read. A site
    may be two weeks behind the others. The day is later if history has more rows than can be
    published, but the last week always is.
#}
{% macro presented_from() %}
    {%- set totals = ref('int_period_totals') -%}
    {%- set day = none -%}
    {%- if execute and model.resource_type != 'unit_test' and load_relation(totals) -%}
        {#- No row that is published takes a kilobyte to read. -#}
        {%- set rows = [env_var('PRICETRAIL_DASH_ROWS', '') | int, (target.maximum_bytes_billed or 0) // 1000] | select | min -%}
        {%- set query -%}
            with days as (
                select
                    period_start,
                    max(period_start) over () as newest,
                    sum(sum(offer_count)) over (order by period_start desc) as row_count
                from {{ totals }} group by period_start
            )
            select max(period_start) from days
            where period_start < {{ pricetrail.add_days('newest', -pricetrail.presented_days() - 14) }}
            {% if rows %} or (row_count > {{ rows }} and period_start < {{ pricetrail.add_days('newest', -6) }}) {% endif %}
        {%- endset -%}
        {%- set day = run_query(query)[0][0] -%}
    {%- endif -%}
    date '{{ day + modules.datetime.timedelta(days=1) if day else '1970-01-01' }}'
{%- endmacro %}

{#
    The first day of a row's part, which is published again only if it has changed. A part is a
    month, but a week in its site's latest month. `sites` is an alias of dim_sites.
#}
{% macro part_start(table, sites='sites') -%}
    {%- set day = table ~ '.period_start' -%}
    if(
        {{ day }} < {{ pricetrail.month_start(sites ~ '.last_period_start') }},
        {{ pricetrail.month_start(day) }},
        greatest({{ pricetrail.month_start(day) }}, {{ pricetrail.week_start(day) }})
    )
{%- endmacro %}

{% macro series_of(table) -%}
    concat({{ table }}.page_path, '|', coalesce({{ table }}.variant, ''))
{%- endmacro %}

{# The first day on which an offer that those periods tell of, as vanished, can have been last seen. #}
{% macro remembered_from() %}{{ pricetrail.add_days(pricetrail.presented_from(), -pricetrail.memory_days()) }}{% endmacro %}

{% macro presented_days() %}{{ return(env_var('PRICETRAIL_DASH_DAYS', '1827') | int) }}{% endmacro %}

{# What an offer is, as against what it costs. #}
{% macro description(table) -%}
    {%- for column in [
        'country', 'url', 'page_path', 'variant', 'name', 'brand', 'category', 'image', 'sku', 'gtin', 'mpn',
        'style', 'colour', 'size', 'gender',
        'departure_date', 'return_date', 'duration_days', 'operator', 'destination'
    ] -%}
        {{ table }}.{{ column }}{{ ', ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}

{# The columns that the two time series share. #}
{% macro series(table) -%}
    {%- for column in [
        'site', 'period', 'period_start', 'offer_id', 'history_id', 'country', 'url', 'variant', 'name', 'category',
        'price', 'price_max', 'regular_price', 'currency', 'price_basis', 'price_unit', 'availability', 'extras',
        'is_own_page', 'is_page_partial', 'is_imported', 'is_corrected', 'original_release'
    ] -%}
        {{ table }}.{{ column }}{{ ', ' }}
    {%- endfor -%}
    {{ pricetrail.week_start(table ~ '.period_start') }} as week_start, {{ pricetrail.evidence(table) }}
{%- endmacro %}

{# Whether a site's file is gone or says `retired`. #}
{% macro is_retired(site) %}{{ pricetrail.is_named_in('PRICETRAIL_RETIRED_SITES', site) }}{% endmacro %}

{# Whether a site is our own, and so no competitor. #}
{% macro is_own(site) %}{{ pricetrail.is_named_in('PRICETRAIL_OWN_SITES', site) }}{% endmacro %}

{# `pricetrail` sets these variables from the registry, so an edit counts without a new run. #}
{% macro is_named_in(variable, site) -%}
    {%- set sites = env_var(variable, '').split() -%}
    {%- if not sites %}{{ return('(1 = 0)') }}{% endif -%}
    ({{ site }} in ({% for name in sites %}{{ pricetrail.quoted(name) }}{{ ', ' if not loop.last }}{% endfor %}))
{%- endmacro %}
