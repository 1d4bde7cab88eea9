sources:
  - name: progress
    description: What the project itself remembers between runs.
    schema: "{{ target.schema }}"
    tables:
      - name: built_periods
        description: The revision of each period as of the last run in which every incremental model succeeded.
