{#
    The market's models also depend on matches, catalogue snapshots and rates, any of which can
    arrive late. `int_market_inputs` lists these with the first day that each bears on, and is
    compared with a record of its own, so that they never make the archive's models due.
#}

{# As `incremental_by_period`, for a model that filters its input with `market_due`. #}
{% macro incremental_by_market() %}
    {% do pricetrail.incremental_by_period(sites='int_market_due_sites') %}
{% endmacro %}

{% macro market_due(table=none, remember=false) %}
    {{- return(pricetrail.due(table, remember, sites='int_market_due_sites')) -}}
{% endmacro %}

{# A difference is written into that record at once, so that it stays due even if it is then undone. #}
{% macro keep_changes_due() %}
    insert into {{ pricetrail.progress('built_market') }} (input, site, since, revision)
    select input, site, since, 'due' from {{ this }}
{% endmacro %}

{#
    Configures a model that has `snapshot_date` and `sequence`, and filters its snapshots with
    `snapshot_due` and the catalogue with `in_due_imports`. Each snapshot must leave a row, so that
    one with no change is not read twice. With `by_month`, the last of a month replaces the others.
#}
{% macro incremental_by_snapshot(by_month=false) %}
    {% set day = 'pricetrail.snapshots_due_from()' %}
    {% do config(
        materialized='incremental',
        on_schema_change='fail',
        tags=['int_snapshots'],
        pre_hook="{{ pricetrail.delete_from('built.snapshot_date >= ' ~ " ~ ('pricetrail.month_start(' ~ day ~ ')' if by_month else day) ~ ") }}"
    ) %}
{% endmacro %}

{% macro snapshot_due(day='snapshot_date') -%}
    ({{ day }} >= {{ pricetrail.snapshots_due_from() }} and {{ pricetrail.in_window(day) }})
{%- endmacro %}

{# The first day of the snapshots that a model lacks, as a literal. They come in the order of their days. #}
{% macro snapshots_due_from() %}
    {%- set day = '1970-01-01' -%}
    {%- if model.resource_type != 'unit_test' and is_incremental() -%}
        {%- set query -%}
            select min(snapshot_date) from {{ pricetrail.built('int_snapshots') }}
            where sequence > {{ pricetrail.last_sequence(this) }}
        {%- endset -%}
        {%- set day = run_query(query)[0][0] or '9999-12-31' -%}
    {%- endif -%}
    date '{{ day }}'
{%- endmacro %}

{# Whether a row of the catalogue lies among the due snapshots and the one that they are compared with. #}
{% macro in_due_imports() %}
    {%- if not execute or model.resource_type == 'unit_test' %}{{ return('1 = 1') }}{% endif -%}
    {%- set before = pricetrail.last_sequence(pricetrail.built('int_snapshots'), 'snapshot_date < ' ~ pricetrail.snapshots_due_from()) -%}
    {{- return(pricetrail.in_snapshots('sequence >= ' ~ before ~ ' and ' ~ pricetrail.in_window('snapshot_date'))) -}}
{% endmacro %}

{% macro in_latest_import() %}
    {%- if not execute or model.resource_type == 'unit_test' %}{{ return('1 = 1') }}{% endif -%}
    {{- return(pricetrail.in_snapshots('sequence = (select max(sequence) from ' ~ pricetrail.built('int_snapshots') ~ ')')) -}}
{% endmacro %}

{#
    Whether a row of the catalogue lies between the first and the last snapshot that meet a
    condition. Its partitions are by time, so this also gives their times as literals.
#}
{% macro in_snapshots(condition) %}
    {%- set node = graph.nodes['model.pricetrail.int_snapshots'] -%}
    {%- set snapshots = adapter.get_relation(node.database, node.schema, node.alias) -%}
    {%- if not snapshots %}{{ return('1 = 1') }}{% endif -%}
    {%- set query -%}
        select min(sequence), max(sequence), cast(min(recorded_at) as date), cast(max(recorded_at) as date)
        from {{ snapshots }} where {{ condition }}
    {%- endset -%}
    {%- set first, last, first_day, last_day = run_query(query)[0] -%}
    {%- if first is none %}{{ return('1 = 0') }}{% endif -%}
    (
        sequence between {{ first | int }} and {{ last | int }}
        and recorded_at >= timestamp '{{ first_day.strftime('%Y-%m-%d') }}'
        and recorded_at < timestamp '{{ (last_day + modules.datetime.timedelta(days=1)).strftime('%Y-%m-%d') }}'
    )
{%- endmacro %}

{# The last batch that an incremental model has taken in, as a literal. #}
{% macro last_sequence(relation, condition='1 = 1') %}
    {%- if model.resource_type == 'unit_test' or not is_incremental() %}{{ return(0) }}{% endif -%}
    {{- return((run_query('select max(sequence) from ' ~ relation ~ ' where ' ~ condition)[0][0] or 0) | int) -}}
{% endmacro %}

{# A day before the archive's latest commit, as a literal, so that no older partition is read. #}
{% macro days_ago(days) %}
    {%- set today = none -%}
    {%- if execute and model.resource_type != 'unit_test' -%}
        {%- set node = graph.nodes['model.pricetrail.int_days'] -%}
        {%- set calendar = adapter.get_relation(node.database, node.schema, node.alias) -%}
        {%- set today = calendar and run_query('select max(price_date) from ' ~ calendar ~ ' where not is_ahead')[0][0] -%}
    {%- endif -%}
    date '{{ today - modules.datetime.timedelta(days=days) if today else '1970-01-01' }}'
{%- endmacro %}

{# The first day of the 53 weeks that the views of seasons look back over, as a literal. #}
{% macro a_year_ago() %}{{ pricetrail.week_start(pricetrail.days_ago(371)) }}{% endmacro %}

{# Whether the site says so. #}
{% macro in_stock(table) -%}
    {{ table }}.availability in ('in_stock', 'limited')
{%- endmacro %}

{#
    A natural logarithm in billionths. Sums of whole numbers do not depend on their order, so an
    incremental build equals a full one, and a price that comes back cancels exactly.
#}
{% macro logarithm(value) -%}
    {{ pricetrail.whole('ln(' ~ pricetrail.as_float(value) ~ ') * 1e9') }}
{%- endmacro %}

{# Two prices of one product that are this many times apart are not both right. #}
{% macro most_times_apart() %}10{% endmacro %}

{# Such a logarithm as a percentage. #}
{% macro percent(logarithm) -%}
    round(100 * exp(({{ logarithm }}) / 1e9), 3)
{%- endmacro %}

{% macro whole(value) -%}
    cast(round({{ value }}) as bigint)
{%- endmacro %}

{# DuckDB widens a sum to a type that Parquet lacks. #}
{% macro total(value) -%}
    cast(coalesce(sum({{ value }}), 0) as bigint)
{%- endmacro %}

{# The slices of a country, as a table with the column `dimension`. #}
{% macro dimensions() -%}
    {%- for dimension in ['country', 'category', 'brand', 'competitor'] -%}
        select '{{ dimension }}' as dimension{{ ' union all ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}

{# The slice of `dimensions.dimension` that a row of `table` is in. #}
{% macro member(table) -%}
    case dimensions.dimension
        when 'country' then {{ table }}.country
        when 'category' then {{ table }}.category
        when 'brand' then {{ table }}.brand
        else {{ table }}.site
    end
{%- endmacro %}

{% macro same_slice(one, other) -%}
    {{ one }}.country = {{ other }}.country and {{ one }}.dimension = {{ other }}.dimension and {{ one }}.member = {{ other }}.member
{%- endmacro %}

{# The running sum of a slice's mean moves, over a table called `days`. #}
{% macro chained(move, count) -%}
    cast(sum(coalesce({{ pricetrail.whole('(' ~ move ~ ') / nullif(' ~ count ~ ', 0)') }}, 0)) over (
        partition by days.country, days.dimension, days.member order by days.price_date
    ) as bigint)
{%- endmacro %}

{# The sizes in `relation`, with `is_odd_size` for one that is being cleared below what most of its
   style cost. That one does not speak for the style. #}
{% macro with_odd_sizes(relation, style) -%}
    select
        * {{ pricetrail.without('alike_count, usual_price') }},
        coalesce(
            alike_count = 1
            and price < usual_price
            and (regular_price >= usual_price or 4 * price < 3 * usual_price),
            false
        ) as is_odd_size
    from (
        select
            * {{ pricetrail.without('priced_count') }},
            min(if(2 * alike_count > priced_count, price, null)) over (partition by {{ style }})
                as usual_price
        from (
            select
                *,
                count(price) over (partition by {{ style }}) as priced_count,
                count(*) over (partition by {{ style }}, price) as alike_count
            from {{ relation }}
        ) as counted
    ) as usual
{%- endmacro %}

{# The median, to the cent, of `places` amounts that are numbered from 1 in `place`. #}
{% macro middle(amount) -%}
    {{ pricetrail.as_money('round((min(if(2 * place >= places, ' ~ amount ~ ', null))
        + min(if(2 * place > places, ' ~ amount ~ ', null))) * 0.5, 2)') }}
{%- endmacro %}
