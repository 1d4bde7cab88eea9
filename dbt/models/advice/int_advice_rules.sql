select * from {{ ref('stg_advice_rules') }}
where sequence = (select max(files.sequence) from {{ ref('stg_advice_rules') }} as files)
