models:
  - name: stg_observations
    description: >-
      One offer of one reading, whether or not the reading counts.
    data_tests:
      - grain: { arguments: { columns: [observation_id, manifest] } }
    columns:
      - { name: is_own_page, description: "Whether the capture is the offer's own page, and not a listing." }
      - { name: is_conflict, description: "Whether the capture has a different offer with the same offer_id." }
      - { name: is_imported, description: "Whether another tool fetched the page." }

  - name: stg_readings
    description: >-
      One parse of one capture by one release.
    data_tests:
      - grain: { arguments: { columns: [capture_id, manifest] } }
    columns:
      - { name: offer_count, description: "The number of offers." }

  - name: stg_follow_ups
    description: >-
      One request that a reading asked for.
    data_tests:
      - grain: { arguments: { columns: [capture_id, manifest, follow_up_capture_id] } }

  - name: stg_holds
    description: >-
      One change of a row's standing.
    data_tests:
      - grain: { arguments: { columns: [observation_id, manifest] } }
    columns:
      - { name: hold_state, description: "held, released or rejected. Only a released row counts." }

  - name: stg_doubts
    description: >-
      One reading that is no evidence of what its page lacks.
    data_tests:
      - grain: { arguments: { columns: [capture_id, manifest] } }

  - name: stg_comparisons
    description: >-
      One difference between the rows of two releases that the site made.
    data_tests:
      - grain: { arguments: { columns: [change, offer_id, capture_id, previous_capture_id, manifest] } }

  - name: stg_urls
    description: >-
      One page that a discovery listed.
    data_tests:
      - grain: { arguments: { columns: [capture_id, manifest] } }

  - name: stg_releases
    description: >-
      One entry of a site's release log.
    data_tests:
      - grain: { arguments: { columns: [site, entry] } }

  - name: stg_events
    description: >-
      One failed or refused request, block, unblocking, acceptance or withholding.
    data_tests:
      - grain: { arguments: { columns: [site, manifest, event] } }

  - name: stg_runs
    description: >-
      One verdict on a run.
    data_tests:
      - grain: { arguments: { columns: [run_id, manifest] } }

  - name: stg_manifests
    description: >-
      One commit to a site's history.
    data_tests:
      - grain: { arguments: { columns: [site, manifest] } }
    columns:
      - { name: capture_count, description: "The number of new captures." }
      - { name: reading_count, description: "The number of new readings." }
      - { name: is_discovery_complete, description: "Whether discovery read every source. In a period, its run must count too." }
      - { name: is_blocked, description: "Whether a block is in force." }
      - { name: is_simulated, description: "Whether the data is simulated, as in the demo." }
      - { name: file_name, description: "The name of the site's file, if the site was renamed." }
      - { name: site_alias, description: "The name under which to show the site, if it has one." }
