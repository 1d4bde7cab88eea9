{{ config(materialized='view') }}

select * from {{ ref('fct_vendor_agreement') }}
