{{ config(materialized='view') }}

select matches.* {{ without('is_listed') }}
from {{ ref('int_matches') }} as matches
where matches.is_listed
