{{ config(materialized='view') }}

with source as (
    select * from {{ source('archive', 'rates') }}
)

select
    sequence,
    rate_date,
    rate_until,
    from_currency,
    to_currency,
    rate
from source
