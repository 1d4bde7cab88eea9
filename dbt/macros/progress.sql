{#
    The records of what is built: `built_periods` for the archive's models, and `built_market` for
    the market's. A row whose revision is 'due' matches no input, and so keeps its period due.
#}

{% macro progress(name) %}
    {{- return((graph.sources.values() | selectattr('name', 'eq', name) | first).relation_name if execute else name) -}}
{% endmacro %}

{# A model's relation, where `ref` cannot be used. #}
{% macro built(name) %}{{ return(graph.nodes['model.pricetrail.' ~ name].relation_name) }}{% endmacro %}

{# The incremental models that are built for the sites that the model `sites` lists. #}
{% macro models_built_for(sites) %}
    {% set found = [] %}
    {% for node in graph.nodes.values() if node.resource_type == 'model' and sites in node.tags %}
        {% do found.append(node) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{% macro create_progress() %}
    {% if execute %}
        {#
            A full refresh in windows starts from nothing, so that any later run can continue it.
            That run is no full refresh, and on BigQuery no other may replace a table by a view.
        #}
        {% for node in graph.nodes.values() if flags.FULL_REFRESH and var('until', none) and node.config.materialized in ('incremental', 'view') %}
            {% set table = adapter.get_relation(node.database, node.schema, node.alias) %}
            {% do adapter.drop_relation(table) if table and (table.is_table or node.config.materialized == 'incremental') %}
        {% endfor %}
        {{ pricetrail.create_record('built_periods', 'site string, period string, period_start date', 'int_due_sites') }};
        {{ pricetrail.create_record('built_market', 'input string, site string, since date', 'int_market_due_sites') }}
    {% endif %}
{% endmacro %}

{# A record is void if one of the tables that it describes is gone. #}
{% macro create_record(name, columns, sites) %}
    {% set gone = [] %}
    {% for node in pricetrail.models_built_for(sites) if not adapter.get_relation(node.database, node.schema, node.alias) %}
        {% do gone.append(node) %}
    {% endfor %}
    create {{ 'or replace table' if gone else 'table if not exists' }} {{ pricetrail.progress(name) }} ({{ columns }}, revision string)
{% endmacro %}

{# Whether a run built the list of due sites, and all that is built for them. #}
{% macro has_built(results, sites) %}
    {% set built = results | selectattr('status', 'eq', 'success') | map(attribute='node.name') | list %}
    {% set wanted = pricetrail.models_built_for(sites) | map(attribute='name') | list + [sites] %}
    {{ return(wanted | reject('in', built) | list | length == 0) }}
{% endmacro %}

{% macro record_progress(results) %}
    {% if execute and flags.WHICH in ('run', 'build') %}
        {% set periods, market = pricetrail.progress('built_periods'), pricetrail.progress('built_market') %}
        {% set sites, market_sites = pricetrail.built('int_due_sites'), pricetrail.built('int_market_due_sites') %}
        {% set statements = [] %}
        {% if pricetrail.has_built(results, 'int_due_sites') %}
            {% set statement %}
                insert into {{ market }} (input, site, since, revision)
                select 'periods', site, due_from, 'due' from {{ sites }} where {{ pricetrail.in_window('due_from') }};
                create or replace table {{ periods }} as
                {# `--empty` builds no rows, and leaves this table empty too. #}
                select site, period, period_start, revision from {{ pricetrail.built('int_periods') }}
                where {{ pricetrail.in_window('period_start') }}
                union all
                select later.site, later.period, later.period_start, if(begun.site is null, later.revision, 'due')
                from {{ periods }} as later
                left join {{ sites }} as begun on later.site = begun.site and {{ pricetrail.in_window('begun.due_from') }}
                where not ({{ pricetrail.in_window('later.period_start') }})
            {% endset %}
            {% do statements.append(statement) %}
        {% endif %}
        {% if pricetrail.has_built(results, 'int_market_due_sites') and pricetrail.has_built(results, 'int_market_changes') %}
            {% set statement %}
                create or replace table {{ market }} as
                select input, site, since, revision from {{ pricetrail.built('int_market_inputs') }}
                {% if var('until', none) %}
                    union all
                    select 'periods', site, greatest(due_from, date '{{ var("until") }}'), 'due' from {{ market_sites }}
                {% endif %}
            {% endset %}
            {% do statements.append(statement) %}
        {% endif %}
        {{ statements | join(';') }}
    {% endif %}
{% endmacro %}
