{#
    A day's step is the mean move of the pairs that have an earlier price. While a pair is away, the
    others move the index for it, so its move on return counts only by what it differs from theirs.
    That makes the chain depend on itself. It starts from the pairs that were never away, and each
    pass settles the absences that lie one level deeper within others.
#}
{% set passes = 3 %}
{% set sides = ['own', 'market'] %}
{% set beyond_assumed = {
    'own': 'days.own_move - coalesce(assumed.own_move, 0)',
    'market': 'days.market_move - coalesce(assumed.market_move, 0)'
} %}
{% set slice = 'days.country, days.dimension, days.member' %}

with days as {{ inlined() }}(
    select * from {{ ref('int_index_days') }}
),

absences as (
    select
        {{ slice }},
        sums.price_date,
        sums.previous_date,
        {{ total('sums.linked_count') }} as linked_count
    from {{ ref('int_index_sums') }} as sums
    inner join days on {{ same_slice('sums', 'days') }} and sums.previous_date = days.price_date
    inner join days as eves
        on
            {{ same_slice('sums', 'eves') }}
            and {{ add_days('sums.price_date', -1) }} = eves.price_date
    where sums.previous_date < {{ add_days('sums.price_date', -1) }}
    group by 1, 2, 3, 4, 5
),

-- Both ends of each absence, with signs that make their sum the chain's move between them.
ends as (
    select
        absences.* {{ without('previous_date, linked_count') }},
        absences.previous_date as end_date,
        -absences.linked_count as weight
    from absences
    union all
    select
        absences.* {{ without('previous_date, linked_count') }},
        {{ add_days('absences.price_date', -1) }} as end_date,
        absences.linked_count as weight
    from absences
),

{% for pass in range(passes) %}
    chain_{{ pass }} as (
        select
            {{ slice }},
            {% for side in sides %}
                {% if pass == 0 %}
                    {{ chained('days.overnight_' ~ side ~ '_move', 'days.overnight_linked_count') }}
                {% else %}
                    {{ chained(beyond_assumed[side], 'days.linked_count') }}
                {% endif %}
                    as {{ side }}_chain,
            {% endfor %}
            days.price_date
        from days
        {% if pass > 0 %}
            left join assumed_{{ pass - 1 }} as assumed
                on {{ same_slice('days', 'assumed') }} and days.price_date = assumed.price_date
        {% endif %}
    ),

    assumed_{{ pass }} as (
        select
            ends.country,
            ends.dimension,
            ends.member,
            ends.price_date,
            {{ total('ends.weight * chained.own_chain') }} as own_move,
            {{ total('ends.weight * chained.market_chain') }} as market_move
        from ends
        inner join chain_{{ pass }} as chained
            on {{ same_slice('ends', 'chained') }} and ends.end_date = chained.price_date
        group by 1, 2, 3, 4
    ){{ ',' if not loop.last }}
{% endfor %}

select
    days.*,
    {{ chained(beyond_assumed['own'], 'days.linked_count') }} as own_chain,
    {{ chained(beyond_assumed['market'], 'days.linked_count') }} as market_chain
from days
left join assumed_{{ passes - 1 }} as assumed
    on {{ same_slice('days', 'assumed') }} and days.price_date = assumed.price_date
