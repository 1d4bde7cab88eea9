select
    changes.*,
    sites.site_name,
    {{ part_start('changes') }} as part_start
from {{ ref('int_changes') }} as changes
inner join {{ ref('dim_sites') }} as sites on changes.site = sites.site
where {{ presented('changes') }} and not sites.is_own
