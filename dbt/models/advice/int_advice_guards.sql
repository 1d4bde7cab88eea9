with countries as (
    select distinct country from {{ ref('dim_sites') }}
    where country is not null
)

select
    countries.country,
    guards.country as guards_country,
    guards.definition as guards,
    guards.margin_floor_bp,
    guards.vat_bp,
    guards.greatest_step_bp,
    guards.least_step_bp,
    guards.wait_days,
    guards.least_competitors,
    guards.fresh_days,
    guards.catalogue_days,
    {{ advice_day() }} as today
from countries
cross join {{ ref('int_advice_rules') }} as guards
where guards.part = 'guards' and coalesce(guards.country, countries.country) = countries.country
qualify row_number() over (partition by countries.country order by guards.country is null) = 1
