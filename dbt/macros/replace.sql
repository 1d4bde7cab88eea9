{#
    dbt builds a view or a table under another name, renames it and the old one, and drops that.
    DuckDB can replace one in a transaction, which saves most of the work that a small model takes.
#}

{% materialization view, adapter='duckdb' %}
    {{ return(pricetrail.replace_relation('view')) }}
{% endmaterialization %}

{% materialization table, adapter='duckdb' %}
    {{ return(pricetrail.replace_relation('table')) }}
{% endmaterialization %}

{% macro replace_relation(kind) %}
    {% set old, new = load_cached_relation(this), this.incorporate(type=kind) %}
    {% do run_hooks(pre_hooks, inside_transaction=false) %}
    {% do run_hooks(pre_hooks, inside_transaction=true) %}
    {% call statement('main') %}
        {% if old and old.type != kind %} drop {{ old.type }} {{ old }}; {% endif %}
        create or replace {{ kind }} {{ new }} as (
            {{ sql }}
        )
    {% endcall %}
    {% do run_hooks(post_hooks, inside_transaction=true) %}
    {% do persist_docs(new, model) %}
    {% do adapter.commit() %}
    {% do run_hooks(post_hooks, inside_transaction=false) %}
    {{ return({'relations': [new]}) }}
{% endmacro %}
