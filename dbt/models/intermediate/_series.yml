models:
  - name: int_series
    description: >-
      One history, with the page and variant that it last had.
    data_tests:
      - grain: { arguments: { columns: [history_id] } }
    columns:
      - name: series
        description: Page path and variant. The departures of one trip share it, and keep it when their URL changes.
