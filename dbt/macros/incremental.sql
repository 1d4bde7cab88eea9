{#
    A period's rows depend on that period and earlier ones, never on later ones. So a site is
    brought up to date by building it again from its earliest period that has a new manifest.
    `int_due_sites` finds that period by comparing the manifests with a record of progress, which moves
    only after a run in which every model that it describes succeeded. A failed or partial run is
    therefore done again, and never leaves a hole.

    With the variable `until`, a run builds only the due periods and snapshots before that day, and
    leaves the rest due. `scripts/windows.py` uses it to keep each query under BigQuery's cap.
#}

{#
    Configures a model that has `site` and `period_start`, and filters its input with `due`.
    A model that `is_read_whole` also loses its stale rows after the window. One that `is_in_order`
    gives its rows as its input has them, by period, and is too large to sort again.
#}
{% macro incremental_by_period(grain='period', sites='int_due_sites', is_read_whole=false, is_in_order=false) %}
    {% do config(
        materialized='incremental',
        on_schema_change='fail',
        tags=['by_period', sites] + (['in_order'] if is_in_order else []),
        pre_hook="{{ pricetrail.delete_from(pricetrail.due('built', grain='" ~ grain ~ "', sites='" ~ sites ~ "', ends=" ~ (not is_read_whole) ~ ")) }}"
    ) %}
    {% if pricetrail.on_bigquery() %}
        {% do config(partition_by={'field': 'period_start', 'data_type': 'date'}, cluster_by=['site']) %}
    {% endif %}
{% endmacro %}

{#
    The condition for the rows to build. `remember` adds the earlier days that they are compared
    with. It is made of literals, since BigQuery prunes partitions by nothing else.
#}
{% macro due(table=none, remember=false, grain='period', sites='int_due_sites', ends=true) %}
    {%- if model.resource_type == 'unit_test' %}{{ return('1 = 1') }}{% endif -%}
    {%- set periods = pricetrail.in_due_periods(table, remember, grain, sites) if is_incremental() else '1 = 1' -%}
    {{- return('(' ~ periods ~ ' and ' ~ pricetrail.in_window((table ~ '.' if table else '') ~ 'period_start') ~ ')' if ends else periods) -}}
{% endmacro %}

{% macro in_window(day) %}
    {{- return(day ~ " < date '" ~ var('until') ~ "'" if var('until', none) else '1 = 1') -}}
{% endmacro %}

{% macro in_due_periods(table=none, remember=false, grain='period', sites='int_due_sites') %}
    {%- set prefix = table ~ '.' if table else '' -%}
    {%- set start = {
        'period': 'due_from',
        'week': pricetrail.week_start('due_from'),
        'month': pricetrail.month_start('due_from'),
        'month_before': pricetrail.month_start(pricetrail.add_days(pricetrail.month_start('due_from'), -1))
    }[grain] -%}
    {%- set query -%}
        select {{ pricetrail.add_days(start, -pricetrail.memory_days() if remember else 0) }} as since, site
        from {{ pricetrail.built(sites) }}
        where {{ pricetrail.in_window('due_from') }}
    {%- endset -%}
    {%- set starts = {} -%}
    {%- for since, site in run_query(query) -%}
        {%- do starts.setdefault(since.strftime('%Y-%m-%d'), []).append(pricetrail.quoted(site)) -%}
    {%- endfor -%}
    {%- if not starts %}{{ return('1 = 0') }}{% endif -%}
    ({{ prefix }}period_start >= date '{{ starts | min }}' and (
        {%- for since, names in starts | dictsort -%}
            ({{ prefix }}period_start >= date '{{ since }}' and {{ prefix }}site in ({{ names | join(', ') }}))
            {{- ' or ' if not loop.last -}}
        {%- endfor -%}
    ))
{%- endmacro %}

{# The periods of the sites' latest discoveries. #}
{% macro in_latest_discoveries(table) %}
    {%- set query -%}
        select distinct period_start from {{ ref('int_periods') }}
        where url_manifest is not null
        qualify row_number() over (partition by site order by url_manifest desc) = 1
    {%- endset -%}
    {{- pricetrail.in_days(table, ref('int_periods'), query) -}}
{%- endmacro %}

{# The latest periods of the sites that are not retired. #}
{% macro in_latest_periods(table) %}
    {%- set query -%}
        select distinct last_period_start from {{ ref('dim_sites') }} where last_period_start is not null and not is_retired
    {%- endset -%}
    {{- pricetrail.in_days(table, ref('dim_sites'), query) -}}
{%- endmacro %}

{# The days that a query of `relation` gives, as literals, so that no other partition is read. #}
{% macro in_days(table, relation, query) %}
    {%- if not execute or model.resource_type == 'unit_test' or not load_relation(relation) %}{{ return('1 = 1') }}{% endif -%}
    {%- set days = run_query(query).columns[0].values() -%}
    {%- if not days %}{{ return('1 = 0') }}{% endif -%}
    {{ table }}.period_start in (
        {%- for day in days | sort %}date '{{ day.strftime('%Y-%m-%d') }}'{{ ', ' if not loop.last }}{% endfor -%}
    )
{%- endmacro %}

{#
    How far back a period is compared with earlier ones, which bounds what an incremental run reads.
    A change needs --full-refresh.
#}
{% macro memory_days() %}
    {% set days = var('memory_days', 92) | int %}
    {% if days < 37 %}
        {% do exceptions.raise_compiler_error('memory_days must be at least 37: a week, and the 30 days before it') %}
    {% endif %}
    {{ return(days) }}
{% endmacro %}

{# Whether the day `earlier` is recent enough for the day `later` to be compared with it. #}
{% macro remembered(earlier, later) -%}
    {{ earlier }} >= {{ pricetrail.add_days(later, -pricetrail.memory_days()) }}
{%- endmacro %}

{# Deletes the rows of an incremental model that meet a condition on the alias `built`. #}
{% macro delete_from(condition) %}
    {% if is_incremental() and pricetrail.on_bigquery() %}
        {# The same as the DELETE below, in a form that the emulator runs too. #}
        merge into {{ this }} as built using (select 1 as one) as other on false
        when not matched by source and {{ condition }} then delete
    {% elif is_incremental() %}
        delete from {{ this }} as built where {{ condition }}
    {% endif %}
{% endmacro %}
