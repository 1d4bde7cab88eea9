{{ incremental_by_snapshot(by_month=true) }}

with snapshots as (
    select max(sequence) as sequence
    from {{ ref('int_snapshots') }}
    where {{ snapshot_due() }}
    group by {{ month_start('snapshot_date') }}
),

catalogue as (
    select * from {{ ref('stg_catalogue') }}
    where {{ in_due_imports() }}
)

select
    catalogue.snapshot_date,
    catalogue.sequence,
    catalogue.product_id,
    min(catalogue.product_key) as product_key
from catalogue
inner join snapshots on catalogue.sequence = snapshots.sequence
group by catalogue.snapshot_date, catalogue.sequence, catalogue.product_id
