with rules as (
    select
        rule,
        rule_version,
        action,
        true as is_in_force
    from {{ ref('int_advice_rules') }}
    where part = 'rule'
    union all
    select
        rule,
        rule_version,
        action,
        false as is_in_force
    from {{ ref('fct_advice_outcomes') }}
),

versions as (
    select
        rule,
        rule_version,
        action,
        max(is_in_force) as is_in_force
    from rules
    group by rule, rule_version, action
),

counts as (
    select
        versions.rule,
        versions.rule_version,
        versions.action,
        versions.is_in_force,
        count(outcomes.recommendation_id) as applied_count,
        count(outcomes.is_success) as outcome_count,
        {{ count_where('outcomes.is_success') }} as success_count
    from versions
    left join {{ ref('fct_advice_outcomes') }} as outcomes
        on versions.rule_version = outcomes.rule_version
    group by versions.rule, versions.rule_version, versions.action, versions.is_in_force
),

enough as (
    select
        *,
        {{ as_float('if(outcome_count >= ' ~ least_outcomes() ~ ', outcome_count, null)') }} as n
    from counts
),

-- Wilson's interval at 95%, where 3.8416 is the square of 1.96.
intervals as (
    select
        *,
        (success_count + 1.9208) / (n + 3.8416) as middle,
        1.96 * sqrt(success_count * (n - success_count) / n + 0.9604) / (n + 3.8416) as reach
    from enough
)

select
    rule,
    rule_version,
    action,
    is_in_force,
    applied_count,
    outcome_count,
    success_count,
    if(n is null, 'too_few_outcomes', 'measured') as estimate_status,
    round(success_count / n, 3) as confidence,
    round(abs(middle - reach), 3) as confidence_low,
    round(middle + reach, 3) as confidence_high
from intervals
