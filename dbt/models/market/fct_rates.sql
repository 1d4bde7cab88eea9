{% set pair = 'least(from_currency, to_currency), greatest(from_currency, to_currency)' %}

with stated as (
    select * from {{ ref('stg_rates') }}
    -- A rate and its inverse are one rate, so either corrects the other.
    qualify row_number() over (
        partition by {{ pair }}, rate_date
        order by sequence desc, from_currency asc
    ) = 1
),

spans as (
    select
        *,
        lead(rate_date) over (
            partition by {{ pair }}
            order by rate_date
        ) as next_date
    from stated
),

daily as (
    select
        days.price_date,
        spans.rate_date,
        spans.from_currency,
        spans.to_currency,
        {{ as_float('spans.rate') }} as rate
    from spans
    inner join {{ ref('int_days') }} as days
        on days.price_date between spans.rate_date and spans.rate_until
    where coalesce(days.price_date < spans.next_date, true)
),

both_ways as (
    select * from daily
    union all
    select
        price_date,
        rate_date,
        to_currency as from_currency,
        from_currency as to_currency,
        1 / rate as rate
    from daily
),

routes as (
    select
        *,
        cast(null as string) as via_currency
    from both_ways
    union all
    select
        there.price_date,
        least(there.rate_date, onward.rate_date) as rate_date,
        there.from_currency,
        onward.to_currency,
        there.rate * onward.rate as rate,
        there.to_currency as via_currency
    from both_ways as there
    inner join both_ways as onward
        on there.price_date = onward.price_date and there.to_currency = onward.from_currency
    where there.from_currency != onward.to_currency
)

select * from routes
qualify row_number() over (
    partition by price_date, from_currency, to_currency order by coalesce(via_currency, '')
) = 1
