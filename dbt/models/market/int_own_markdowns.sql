{{ incremental_by_snapshot() }}

with snapshots as (
    select
        snapshot_date,
        max(sequence) as sequence
    from {{ ref('int_snapshots') }}
    where {{ snapshot_due() }}
    group by snapshot_date
),

styles as (
    select
        sequence,
        country,
        category,
        count(original_price) over (partition by sequence) > 0 as is_told,
        if(original_price > price, {{ ratio('original_price - price', 'original_price') }}, null)
            as markdown_depth
    from {{ ref('stg_catalogue') }}
    where {{ in_due_imports() }} and price > 0 and coalesce(stock, 1) > 0
    qualify row_number() over (
        partition by sequence, country, product_key order by price, product_id
    ) = 1
)

select
    snapshots.snapshot_date,
    snapshots.sequence,
    styles.country,
    styles.category,
    count(styles.sequence) as style_count,
    count(styles.markdown_depth) as marked_down_count,
    {{ total(whole('styles.markdown_depth * 1e6')) }} as depth_millionths
from snapshots
left join styles on snapshots.sequence = styles.sequence and styles.is_told
group by snapshots.snapshot_date, snapshots.sequence, styles.country, styles.category
