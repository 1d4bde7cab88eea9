{#
    On DuckDB, makes each source a view of the archive's Parquet files. On BigQuery the sources
    are the tables that `pricetrail load` fills.

    A site has a batch for each table and period, and every query would open them all. So those
    are loaded once, into the schema `loaded`. A ledger has few, which are read where they lie.
#}
{% macro attach_archive() %}
    {% if execute and not pricetrail.on_bigquery() %}
        {% set archive = env_var('PRICETRAIL_ARCHIVE', '') %}
        {% if not archive %}
            {% do exceptions.raise_compiler_error('Set PRICETRAIL_ARCHIVE to the folder of the archive, such as /srv/prices/data/archive') %}
        {% endif %}
        {% set folder = modules.re.sub('([*?[])', '[\\1]', archive) %}
        {% do run_query('create schema if not exists loaded; create table if not exists loaded.batches (name text, path text, version text)') %}
        {% for table in graph.sources.values() if table.package_name == 'pricetrail' and table.source_name == 'archive' %}
            {% set files = pricetrail.quoted(folder ~ '/' ~ table.config.meta.files) %}
            create schema if not exists {{ adapter.quote(table.schema) }};
            create or replace view {{ table.relation_name }} as
            {% if table.config.meta.files.startswith('rows/') %}
                {% do pricetrail.load_batches(table, files) %}
                from loaded."{{ table.name }}";
            {% else %}
                {{ pricetrail.read_batches(table, files if run_query('select count(*) from glob(' ~ files ~ ')')[0][0]) }};
            {% endif %}
        {% endfor %}
    {% endif %}
{% endmacro %}

{# Appends a table's new batches. If one that was loaded has gone or changed, it starts afresh. #}
{% macro load_batches(table, files) %}
    {% set name, columns = pricetrail.quoted(table.name), table.columns.values() %}
    {% set layout = local_md5(columns | join(' ', 'name') ~ columns | join(' ', 'data_type')) %}
    {% set query %}
        create or replace temp table found as
        select {{ name }} as name, filename as path, concat_ws(' ', size, epoch_us(last_modified), '{{ layout }}') as version
        from read_blob({{ files }});
        select count(*), count(found.path), (select count(*) from found)
        from loaded.batches left join found using (path, version) where batches.name = {{ name }}
    {% endset %}
    {% set known, intact, present = run_query(query)[0] %}
    {% set is_afresh = flags.FULL_REFRESH or not known or intact < known %}
    {% set statements %}
        begin;
        {% if is_afresh %}
            delete from loaded.batches where name = {{ name }};
            create or replace table loaded."{{ table.name }}" as {{ pricetrail.read_batches(table) }};
        {% endif %}
        {% if present > (0 if is_afresh else known) %}
            delete from found where path in (select path from loaded.batches);
            {# By period, so that a query of the latest ones can skip the rest. #}
            set variable paths = (
                select list(regexp_replace(path, '([*?[])', '[\1]', 'g') order by parse_path(path)[-2], path) from found
            );
            insert into loaded."{{ table.name }}" {{ pricetrail.read_batches(table, "getvariable('paths')") }};
            insert into loaded.batches from found;
        {% endif %}
        commit
    {% endset %}
    {% do run_query(statements) %}
{% endmacro %}

{# The empty first branch gives every column, though files are older than some, or absent. #}
{% macro read_batches(table, files=none) %}
    {% set types = {'int64': 'bigint', 'numeric': 'decimal(38, 9)', 'timestamp': 'timestamptz'} %}
    with batches as (
        select
            {% for column in table.columns.values() %}
                cast(null as {{ types.get(column.data_type, column.data_type) }}) as "{{ column.name }}",
            {% endfor %}
        where false
        {% if files %}
            union all by name
            select * from read_parquet({{ files }}, union_by_name = true, hive_partitioning = false)
        {% endif %}
    )
    select
        {% for column in table.columns.values() %}
            {# Plain UTC, so that no result depends on the machine's time zone. #}
            {% if column.data_type == 'timestamp' %} make_timestamp(epoch_us("{{ column.name }}")) as {% endif %}
            "{{ column.name }}",
        {% endfor %}
    from batches
{% endmacro %}

{#
    Stops the run unless each manifest of the periods to be built has the rows that it lists. A
    table that is being loaded again, or has a batch twice, would make prices vanish.
#}
{% macro check_due_periods() %}
    {% if execute %}
        {% set is_due = ('1 = 1' if flags.FULL_REFRESH else pricetrail.in_due_periods()) ~ ' and ' ~ pricetrail.in_window('period_start') %}
        {% set query %}
            with listed as (
                select site, period, manifest, count(*) as copies, max(reading_count) as readings, max(url_count) as urls
                from {{ pricetrail.built('int_manifests') }}
                where {{ is_due }} group by site, period, manifest
            )
            {% for table in ['readings', 'observations', 'urls'] %},
                found_{{ table }} as (
                    select site, manifest, count(*) as total {{ ', sum(offers) as offers' if table == 'readings' }}
                    from {{ graph.sources['source.pricetrail.archive.' ~ table].relation_name }}
                    where {{ is_due }} group by site, manifest
                )
            {% endfor %}
            select listed.site, listed.period, listed.manifest
            from listed
            {% for table in ['readings', 'observations', 'urls'] %}
                left join found_{{ table }}
                    on listed.site = found_{{ table }}.site and listed.manifest = found_{{ table }}.manifest
            {% endfor %}
            where
                listed.copies != 1
                or listed.readings != coalesce(found_readings.total, 0)
                or found_readings.offers != coalesce(found_observations.total, 0)
                or listed.urls != coalesce(found_urls.total, 0)
            limit 1
        {% endset %}
        {% for site, period, manifest in run_query(query) %}
            {% set remedy = 'load --all' if pricetrail.on_bigquery() else 'transform --full-refresh' %}
            {% do exceptions.raise_compiler_error(
                'The rows of ' ~ site ~ ' in ' ~ period ~ ' are not those that its manifest ' ~ manifest
                ~ ' lists. Run `pricetrail ' ~ remedy ~ '`'
            ) %}
        {% endfor %}
    {% endif %}
{% endmacro %}
