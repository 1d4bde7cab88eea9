{#
    Advice reckons in mills, whole thousandths of a currency's unit. Both engines then agree to the
    last digit, and no rounding can take a price past a guard.
#}

{# An amount in mills, rounded up. One that is too large to be a price gives null. #}
{% macro mills(amount) -%}
    case when {{ amount }} < 10000000000 then cast(ceil({{ amount }} * 1000) as int64) end
{%- endmacro %}

{% macro from_mills(mills) -%}
    {{ pricetrail.to_amount(pricetrail.to_amount(mills) ~ ' * ' ~ pricetrail.to_amount("'0.001'")) }}
{%- endmacro %}

{% macro divide_up(dividend, divisor) -%}
    {{ pricetrail.divide_down('(' ~ dividend ~ ') + (' ~ divisor ~ ') - 1', divisor) }}
{%- endmacro %}

{# A number that stands for some texts and integers. Those of several rows combine by bit_xor. #}
{% macro fingerprint(values) -%}
    {%- set text -%}
        concat({% for value in values %}coalesce(cast({{ value }} as string), ''), '|'{{ ', ' if not loop.last }}{% endfor %})
    {%- endset -%}
    cast(concat('0x', substr({{ pricetrail.md5_hex(text) }}, 1, 15)) as int64)
{%- endmacro %}

{# Today in UTC. `pricetrail` always sets the variable, from its clock. #}
{% macro advice_day() -%}
    {%- set day = env_var('PRICETRAIL_ADVICE_DAY', '') or run_started_at.strftime('%Y-%m-%d') -%}
    date '{{ modules.datetime.date.fromisoformat(day) }}'
{%- endmacro %}

{# The least number of outcomes from which a confidence or an elasticity is given. #}
{% macro least_outcomes() %}{{ return(10) }}{% endmacro %}

{# The rest differ by dialect. #}

{% macro to_amount(value) -%}
    cast({{ value }} as {{ 'numeric' if pricetrail.on_bigquery() else 'decimal(38, 9)' }})
{%- endmacro %}

{# For integers that are not negative. #}
{% macro divide_down(dividend, divisor) -%}
    {%- if pricetrail.on_bigquery() -%} div(({{ dividend }}), ({{ divisor }}))
    {%- else -%} (({{ dividend }}) // ({{ divisor }}))
    {%- endif -%}
{%- endmacro %}

{% macro md5_hex(text) -%}
    {%- if pricetrail.on_bigquery() -%} to_hex(md5({{ text }}))
    {%- else -%} md5({{ text }})
    {%- endif -%}
{%- endmacro %}

{# A table of the elements of a JSON array, in a column called `name`. #}
{% macro each_element(array, name) -%}
    {%- if pricetrail.on_bigquery() -%} unnest(json_query_array({{ array }}, '$')) as {{ name }}
    {%- else -%} unnest(json_extract({{ array }}, '$[*]')) as elements ({{ name }})
    {%- endif -%}
{%- endmacro %}

{% macro json_text(object, key) -%}
    {{ 'json_value' if pricetrail.on_bigquery() else 'json_extract_string' }}({{ object }}, '$.{{ key }}')
{%- endmacro %}
