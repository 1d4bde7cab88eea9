with changes as (
    select
        site,
        {% for change in ['price_drop', 'price_rise', 'new', 'vanished', 'markdown'] %}
            {{ count_where("change = '" ~ change ~ "'") }} as {{ change }}_count{{ ',' if not loop.last }}
        {% endfor %}
    from {{ ref('dash_latest_changes') }}
    group by site
)

select
    sites.*,
    latest.coverage,
    latest.offer_count,
    coalesce(changes.price_drop_count, 0) as price_drop_count,
    coalesce(changes.price_rise_count, 0) as price_rise_count,
    coalesce(changes.new_count, 0) as new_count,
    coalesce(changes.vanished_count, 0) as vanished_count,
    coalesce(changes.markdown_count, 0) as markdown_count
from {{ ref('dim_sites') }} as sites
inner join {{ ref('fct_competitor__coverage') }} as latest on sites.site = latest.site
left join changes on sites.site = changes.site
qualify row_number() over (
    partition by sites.site order by latest.period_start desc, latest.period_end desc
) = 1
