select
    held.* {{ without('hold_state, actor, decision, sku, colour') }},
    sites.site_name
from {{ ref('fct_competitor__held_rows') }} as held
inner join {{ ref('dim_sites') }} as sites on held.site = sites.site
where held.hold_state = 'held' and {{ presented('held') }}
