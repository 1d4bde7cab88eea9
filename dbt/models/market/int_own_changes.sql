{{ incremental_by_snapshot() }}

{% set terms = ['currency', 'price', 'highest_price', 'cost', 'brand', 'category'] %}

with snapshots as (
    select
        snapshot_date,
        max(sequence) as sequence,
        row_number() over (order by snapshot_date) as snapshot_number
    from {{ ref('int_snapshots') }}
    group by snapshot_date
),

catalogue as {{ inlined() }}(
    select * from {{ ref('stg_catalogue') }}
    where {{ in_due_imports() }}
),

sizes as {{ inlined() }}(
    select
        snapshots.snapshot_number,
        catalogue.product_id,
        catalogue.product_key,
        catalogue.currency,
        catalogue.price,
        catalogue.cost,
        catalogue.brand,
        catalogue.category,
        coalesce(catalogue.country, '') as country
    from catalogue
    inner join snapshots on catalogue.sequence = snapshots.sequence
),

styles as (
    select
        sizes.snapshot_number,
        sizes.product_key,
        sizes.country,
        min(sizes.currency) as currency,
        min(sizes.price) as price,
        max(sizes.price) as highest_price,
        max(sizes.cost) as cost,
        min(sizes.brand) as brand,
        min(sizes.category) as category,
        -- Size against size, so that dropping the cheapest one is no rise.
        {{ whole('avg(' ~ logarithm('sizes.price') ~ ' - ' ~ logarithm('earlier.price') ~ ')') }}
            as own_move
    from sizes
    left join sizes as earlier
        on
            sizes.product_id = earlier.product_id
            and sizes.country = earlier.country
            and sizes.snapshot_number = earlier.snapshot_number + 1
    group by sizes.snapshot_number, sizes.product_key, sizes.country
),

changes as (
    select
        {% for term in terms %}
            styles.{{ term }},
        {% endfor %}
        styles.own_move,
        styles.product_key is not null as is_listed,
        coalesce(styles.snapshot_number, earlier.snapshot_number + 1) as snapshot_number,
        coalesce(styles.product_key, earlier.product_key) as product_key,
        nullif(coalesce(styles.country, earlier.country), '') as country
    from styles
    full join styles as earlier
        on
            styles.product_key = earlier.product_key
            and styles.country = earlier.country
            and styles.snapshot_number = earlier.snapshot_number + 1
    where
        styles.product_key is null
        or earlier.product_key is null
        or styles.own_move != 0
        {% for term in terms %}
            or styles.{{ term }} is distinct from earlier.{{ term }}
        {% endfor %}
)

select
    snapshots.snapshot_date,
    snapshots.sequence,
    changes.product_key,
    changes.country,
    changes.is_listed,
    {% for term in terms %}
        changes.{{ term }},
    {% endfor %}
    changes.own_move
from snapshots
left join changes on snapshots.snapshot_number = changes.snapshot_number
where {{ snapshot_due('snapshots.snapshot_date') }}
