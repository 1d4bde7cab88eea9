models:
  - name: int_series
    description: >-
      One history of several offers, with the page and variant that it last had.
    data_tests:
      - grain: { arguments: { columns: [history_id] } }
    columns:
      - name: series
        description: Page path and variant, which the departures of one trip share. An offer has its history's last, and a sighting its own.
