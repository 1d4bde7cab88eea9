select max(sequence) as matches_sequence from {{ ref('stg_match_decisions') }}
