{#
    dbt builds a view or a table under another name, renames it and the old one, and drops that.
    DuckDB can replace one in a transaction, which saves most of the work that a small model takes.
#}

{% materialization view, adapter='duckdb' %}
    {{ return(pricetrail.replace_relation('view', sql)) }}
{% endmaterialization %}

{% materialization table, adapter='duckdb' %}
    {{ return(pricetrail.replace_relation('table', sql)) }}
{% endmaterialization %}

{#
    DuckDB skips the rows of earlier periods only if they are stored apart. So a model that is built
    by period is sorted at first, and then appended to without the copy that dbt would make.
#}
{% materialization incremental, adapter='duckdb', supported_languages=['sql', 'python'] %}
    {% if 'by_period' not in model.tags %}
        {{ return(dbt.materialization_incremental_duckdb()) }}
    {% elif not is_incremental() %}
        {% set order = '' if 'in_order' in model.tags else ' order by period_start' %}
        {{ return(pricetrail.replace_relation('table', 'from (\n' ~ sql ~ '\n)' ~ order)) }}
    {% endif %}
    {% set text %}
        create or replace temp view appended as (
            {{ sql }}
        );
        select error('The columns of {{ this.name }} have changed, so it needs --full-refresh')
        from (describe appended) as new positional join (describe {{ this }}) as old
        where (new.column_name, new.column_type) is distinct from (old.column_name, old.column_type);
        insert into {{ this }} from appended
    {% endset %}
    {{ return(pricetrail.write_relation(this.incorporate(type='table'), text)) }}
{% endmaterialization %}

{% macro replace_relation(kind, query) %}
    {% set old, new = load_cached_relation(this), this.incorporate(type=kind) %}
    {% set text %}
        {% if old and old.type != kind %} drop {{ old.type }} {{ old }}; {% endif %}
        create or replace {{ kind }} {{ new }} as (
            {{ query }}
        )
    {% endset %}
    {{ return(pricetrail.write_relation(new, text)) }}
{% endmacro %}

{% macro write_relation(new, text) %}
    {% do run_hooks(pre_hooks, inside_transaction=false) %}
    {% do run_hooks(pre_hooks, inside_transaction=true) %}
    {% call statement('main') %}{{ text }}{% endcall %}
    {% do run_hooks(post_hooks, inside_transaction=true) %}
    {% do persist_docs(new, model) %}
    {% do adapter.commit() %}
    {% do run_hooks(post_hooks, inside_transaction=false) %}
    {{ return({'relations': [new]}) }}
{% endmacro %}
