{{ config(tags=['by_period'], post_hook="{{ pricetrail.keep_changes_due() }}") }}

select
    coalesce(inputs.input, built.input) as input,
    coalesce(inputs.site, built.site) as site,
    min(coalesce(inputs.since, built.since)) as since
from {{ ref('int_market_inputs') }} as inputs
full join {{ source('market_progress', 'built_market') }} as built
    on
        inputs.input = built.input
        and inputs.site = built.site
        and inputs.since = built.since
        and inputs.revision = built.revision
where inputs.input is null or built.input is null
group by 1, 2
