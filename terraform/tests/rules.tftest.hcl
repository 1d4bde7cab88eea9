# The rules that the deployment must keep, on example.tfvars and a mocked provider.

# What the example leaves off.
variables {
  optional_jobs        = ["match", "advise", "alerts"]
  github_repository_id = 987001234
  storage_classes      = { COLDLINE = 90 }
}

mock_provider "google" {
  mock_resource "google_service_account" {
    defaults = {
      name   = "projects/example-prices/serviceAccounts/mocked@example-prices.iam.gserviceaccount.com"
      email  = "mocked@example-prices.iam.gserviceaccount.com"
      member = "serviceAccount:mocked@example-prices.iam.gserviceaccount.com"
    }
  }
}

# xtask hands this run's state to the test that runs the jobs against the emulators.
run "example" {
  assert {
    condition     = tonumber(google_storage_bucket.archive.retention_policy[0].retention_period) >= 5 * 365.25 * 86400
    error_message = "The archive keeps everything for five years."
  }

  assert {
    condition     = alltrue([for rule in google_storage_bucket.archive.lifecycle_rule : one(rule.condition).matches_prefix == tolist(["raw/"])])
    error_message = "Only raw pages expire or grow colder."
  }

  assert {
    condition = {
      for rule in google_storage_bucket.archive.lifecycle_rule : one(rule.action).type => one(rule.condition).age
    } == { SetStorageClass = 90, Delete = 1828 }
    error_message = "Raw pages grow colder, and expire only after their retention."
  }

  assert {
    condition = alltrue([
      for bucket in [google_storage_bucket.archive, google_storage_bucket.work, google_storage_bucket.workspace] :
      bucket.public_access_prevention == "enforced" && bucket.uniform_bucket_level_access
    ]) && google_storage_bucket.archive.force_destroy != true
    error_message = "No bucket can be made public, and destroy does not empty the archive."
  }

  assert {
    condition = alltrue([
      for grant in concat(values(google_storage_bucket_iam_member.grant), values(google_storage_bucket_iam_member.publish), values(google_storage_bucket_iam_member.deployer)) :
      contains(["roles/storage.objectViewer", "roles/storage.objectCreator", "roles/storage.legacyBucketReader"], grant.role)
      if grant.bucket == google_storage_bucket.archive.name
    ])
    error_message = "Nobody may delete or overwrite in the archive."
  }

  assert {
    condition = alltrue([
      for grant in concat(values(google_project_iam_member.grant), [google_project_iam_member.deployer]) :
      contains(concat(["roles/logging.logWriter", "roles/logging.viewer", "roles/run.viewer", "roles/workflows.invoker"], values(google_project_iam_custom_role.this)[*].name), grant.role)
      ]) && alltrue([
      for permission in flatten([for role in google_project_iam_custom_role.this : tolist(role.permissions)]) :
      !startswith(permission, "storage.") && !endswith(permission, ".delete")
    ])
    error_message = "No basic role, and nothing on the project that reaches a bucket or drops a table."
  }

  assert {
    condition     = [for grant in google_project_iam_member.grant : grant.member if grant.role == "roles/logging.viewer"] == ["group:pricing-ops@example.com"]
    error_message = "Operators, and nobody else, can run the runbook's query of the logs."
  }

  assert {
    condition     = length(toset([for job in local.placed_jobs : google_service_account.workload[job.account].account_id])) == length(google_cloud_run_v2_job.this)
    error_message = "Each job has a service account of its own, in each region."
  }

  assert {
    condition = toset([for key, grant in google_storage_bucket_iam_member.grant : split(" ", key)[0] if grant.role == "roles/storage.objectCreator" && length(grant.condition) == 0]) == toset([
      "discover", "discover-${substr(sha1("us-east1"), 0, 6)}", "capture", "capture-${substr(sha1("us-east1"), 0, 6)}", "parse", "operator",
    ])
    error_message = "Only collection and operators add to the sites' history."
  }

  assert {
    condition = {
      for key, grant in google_storage_bucket_iam_member.grant : split(" ", key)[0] => flatten(regexall("/objects/([^\"]*)", one(grant.condition).expression))
      if grant.role == "roles/storage.objectCreator" && length(grant.condition) > 0
      } == {
      match  = ["ledgers/match_", "seals/ledgers/match_"]
      advise = ["ledgers/advice_rules/", "ledgers/recommendations/", "seals/ledgers/advice_rules/", "seals/ledgers/recommendations/"]
      alerts = ["ledgers/price_alerts/", "seals/ledgers/price_alerts/"]
    }
    error_message = "Matching, advice and alerts each add to their own ledgers alone."
  }

  assert {
    condition = toset([for grant in google_bigquery_table_iam_member.grant : grant.table_id]) == toset(["advice_rules", "recommendations"]) && [
      for key in keys(google_bigquery_dataset_iam_member.grant) : key if endswith(key, " pricetrailLoader")
    ] == ["load tables pricetrailLoader"]
    error_message = "Only load appends to every table, and advise to its own two."
  }

  assert {
    condition     = join(" ", local.chains.collect[*].job) == "discover capture parse match load transform alerts advise"
    error_message = "A day's matches are loaded before the marts that advice and alerts rest on."
  }

  assert {
    condition     = [for key in keys(google_secret_manager_secret_iam_member.workload) : key if endswith(key, " PRICETRAIL_ALERTS_WEBHOOK")] == ["alerts PRICETRAIL_ALERTS_WEBHOOK"]
    error_message = "Only alerts can post price alerts."
  }

  assert {
    condition = alltrue([
      for table in google_bigquery_table.this : table.deletion_protection && length(table.time_partitioning) == 1 && length(table.clustering) > 0
    ]) && alltrue([for dataset in google_bigquery_dataset.this : !dataset.delete_contents_on_destroy])
    error_message = "Tables are protected, partitioned and clustered."
  }

  assert {
    condition     = tonumber(google_cloud_quotas_quota_preference.daily_queries.quota_config[0].preferred_value) == 1024 * 1024
    error_message = "Queries may scan a tebibyte a day."
  }

  assert {
    condition     = alltrue([for version in google_secret_manager_secret_version.blank : trimspace(version.secret_data) == ""])
    error_message = "No secret's value is in the state."
  }

  assert {
    condition = [for key in keys(google_secret_manager_secret_iam_member.workload) : key if endswith(key, " PROXY_PASSWORD")] == [
      for job in ["capture", "discover"] : "${local.placed_jobs["${job}/us-east1"].account} PROXY_PASSWORD"
      ] && [
      for key, job in google_cloud_run_v2_job.this : key if contains(job.template[0].template[0].containers[0].env[*].name, "PROXY_PASSWORD")
    ] == ["capture/us-east1", "discover/us-east1"]
    error_message = "Only the jobs that fetch a proxy's countries can read its password."
  }

  assert {
    condition     = length(distinct(values(local.placed_jobs)[*].account)) == length(local.placed_jobs)
    error_message = "No two jobs share an account, and with it their secrets."
  }

  assert {
    condition = {
      for key, job in google_cloud_run_v2_job.this : key => one([for env in job.template[0].template[0].containers[0].env : env.value if env.name == "PRICETRAIL_RUN_CAPS"])
      if length(job.template[0].template[0].vpc_access) > 0 && job.location == var.region
      } == {
      "discover/europe-west3" = "time = \"150m\"\nrequests = 3000000\nbrowser_pages = 100000\n"
      "capture/europe-west3"  = "time = \"1350m\"\nrequests = 3000000\nbrowser_pages = 100000\n"
    }
    error_message = "Each job that fetches has caps, and stops before its timeout."
  }

  assert {
    condition = { for key, job in google_cloud_run_v2_job.this : key => join(" ", job.template[0].template[0].containers[0].args) if startswith(key, "capture/") } == {
      "capture/europe-west3" = "capture --except-country CA --except-country US --json"
      "capture/us-east1"     = "capture --country CA --country US --json"
    }
    error_message = "Each site is fetched from exactly one region."
  }

  assert {
    condition = alltrue([
      for key, job in google_cloud_run_v2_job.this :
      job.template[0].template[0].vpc_access[0].egress == "ALL_TRAFFIC" && google_compute_router_nat.egress[job.location].nat_ips == toset([google_compute_address.egress[job.location].self_link])
      if can(regex("^(discover|capture)/", key))
    ])
    error_message = "All that is fetched leaves from the region's fixed address."
  }

  assert {
    condition = alltrue([
      for step in jsondecode(google_workflows_workflow.chain["collect"].user_env_vars.STEPS) : alltrue([
        for job in google_cloud_run_v2_job.this :
        contains(step.regions, job.location) && step.seconds > tonumber(trimsuffix(job.template[0].template[0].timeout, "s")) * (job.template[0].template[0].max_retries + 1)
        if job.name == step.job
      ])
    ])
    error_message = "The chain runs a job in all its regions, and waits for all its tries."
  }

  assert {
    condition = alltrue(flatten([
      for steps in local.chains : [for index, step in steps : [for need in step.needs : contains(slice(steps[*].job, 0, index), need)]]
    ])) && toset(flatten([for steps in local.chains : steps[*].job])) == toset(keys(local.jobs))
    error_message = "Every job is in a chain, after the jobs that it needs."
  }

  assert {
    condition = alltrue([
      for step in yamldecode(google_workflows_workflow.chain["collect"].source_contents).main.steps : length(keys(step)) == 1
    ]) && toset(flatten(regexall("\\bstep\\.(\\w+)", file("chain.yaml")))) == toset(keys(jsondecode(google_workflows_workflow.chain["collect"].user_env_vars.STEPS)[0]))
    error_message = "The workflow is YAML, and reads just the fields that its steps have."
  }

  assert {
    # A colon or a hash in an unquoted expression makes YAML cut it short.
    condition     = length(regexall("\"\\$\\{(?:[^\"\\\\]|\\\\.){1,400}\\}\"", jsonencode(yamldecode(google_workflows_workflow.chain["audit"].source_contents)))) == length(regexall("\\$\\{", google_workflows_workflow.chain["audit"].source_contents))
    error_message = "Each of the workflow's expressions is one string of at most 400 characters."
  }

  assert {
    condition     = alltrue([for policy in concat(values(google_monitoring_alert_policy.log), [google_monitoring_alert_policy.did_not_run]) : length(policy.notification_channels) == 1])
    error_message = "Every alert reaches someone."
  }

  assert {
    condition     = google_iam_workload_identity_pool_provider.github["github"].attribute_condition == "assertion.repository_id == '987001234' && assertion.ref == 'refs/heads/main'"
    error_message = "Only the repository's main branch may deploy."
  }
}

run "locked_with_a_browser_and_nothing_optional" {
  command = plan

  variables {
    lock_archive         = true
    browser              = true
    regions              = { europe-west3 = { cidr = "10.0.1.0/24" } }
    secrets              = { PROXY_PASSWORD = "fetching" }
    optional_jobs        = []
    github_repository_id = null
    transform            = { memory_gib = 32, published_days = 30 }
    schedules            = { collect = "0,30 */6 * * *", audit = "59 23 1-7 1/3 7" }
  }

  assert {
    condition     = join(" ", local.chains.collect[*].job) == "discover capture parse load transform" && !contains(keys(google_service_account.workload), "advise")
    error_message = "A job that is not asked for has no step and no account."
  }

  assert {
    condition     = google_storage_bucket.archive.retention_policy[0].is_locked
    error_message = "The lock follows its variable."
  }

  assert {
    condition     = google_cloud_run_v2_job.this["capture/europe-west3"].labels.pricetrail-image == "browser" && google_cloud_run_v2_job.this["parse/europe-west3"].labels.pricetrail-image == "collector"
    error_message = "Only the jobs that fetch get Chromium."
  }

  assert {
    condition     = google_cloud_run_v2_job.this["capture/europe-west3"].template[0].template[0].containers[0].args == tolist(["capture", "--json"])
    error_message = "A lone region collects every site."
  }

  assert {
    condition = alltrue([
      for container in google_cloud_run_v2_job.this["transform/europe-west3"].template[0].template[0].containers :
      container.resources[0].limits == tomap({ cpu = "8", memory = "32Gi" }) && one([for env in container.env : env.value if env.name == "PRICETRAIL_DASH_DAYS"]) == "30" && one([for env in container.env : env.value if env.name == "PRICETRAIL_DASH_ROWS"]) == "193000000"
    ])
    error_message = "The transform job has the CPUs that its memory needs, and publishes the days asked for that fit."
  }
}

run "mistakes_are_refused" {
  command = plan

  variables {
    schedules     = { audit = "75 12 1 * *" }
    transform     = { memory_gib = 12 }
    optional_jobs = ["advise"]
    regions = {
      europe-west3 = { cidr = "10.0.1.0/24", countries = ["DE"] }
      us-east1     = { cidr = "10.0.2.0/24", countries = ["DE"] }
    }
  }

  expect_failures = [var.schedules, var.regions, var.transform, var.optional_jobs]
}

run "a_secrets_value_is_refused" {
  command = plan

  variables {
    secrets = { PROXY_PASSWORD = "its value" }
  }

  expect_failures = [var.secrets]
}

run "an_examples_repository_is_refused" {
  command = plan

  variables {
    github_repository_id = 123456789
  }

  expect_failures = [var.github_repository_id]
}

run "a_secret_for_every_region_is_refused" {
  command = plan

  variables {
    secrets = { PROXY_PASSWORD = "fetching" }
  }

  expect_failures = [var.secrets]
}

run "with_a_database_and_a_secret_of_the_home_region" {
  command = plan

  variables {
    cloud_sql_instance = "example-prices:europe-west3:vectors"
    secrets            = { API_KEY = "fetching DE" }
  }

  assert {
    condition = [
      for key, job in google_cloud_run_v2_job.this : key
      if contains(job.template[0].template[0].containers[0].volume_mounts[*].mount_path, "/cloudsql") && anytrue([
        for database in flatten(job.template[0].template[0].volumes[*].cloud_sql_instance) : contains(database.instances, var.cloud_sql_instance)
      ])
      ] == ["match/europe-west3"] && [
      for key in keys(google_project_iam_member.grant) : key if endswith(key, "cloudsql.client")
    ] == ["match project cloudsql.client"] && contains(keys(google_project_service.api), "sqladmin")
    error_message = "Only match has the database's socket, and the right to use it."
  }

  assert {
    condition     = keys(google_secret_manager_secret_iam_member.workload) == ["capture API_KEY", "discover API_KEY"]
    error_message = "A country that no region claims is the home region's."
  }
}

run "with_a_catalogue_and_vertex_ai" {
  command = plan

  variables {
    catalogue = { file = "gs://acme-exports/daily/products.csv" }
    vertex_ai = true
  }

  assert {
    condition     = join(" ", local.chains.collect[*].job) == "discover capture parse catalogue match load transform alerts advise" && !contains(flatten(local.chains.collect[*].needs), "catalogue")
    error_message = "The catalogue is imported before match, and a failed import holds nothing up."
  }

  assert {
    condition     = join(" ", google_cloud_run_v2_job.this["catalogue/europe-west3"].template[0].template[0].containers[0].args) == "catalogue import --if-changed gs://acme-exports/daily/products.csv --json" && strcontains(output.settings, "\n\n[catalogue]\nfile = \"gs://acme-exports/daily/products.csv\"\n\n[bigquery]\n")
    error_message = "The job imports the file that the settings name."
  }

  assert {
    condition = { for key, grant in local.grants : key => join(" ", try(grant.under, [])) if startswith(key, "catalogue ") } == {
      "catalogue archive storage.objectCreator"  = "ledgers/catalogue/ seals/ledgers/catalogue/"
      "catalogue archive storage.objectViewer"   = ""
      "catalogue work storage.objectViewer"      = ""
      "catalogue workspace storage.objectViewer" = ""
    }
    error_message = "The import adds to its own ledger alone."
  }

  assert {
    condition = [for grant in google_storage_bucket_iam_member.catalogue : "${grant.bucket} ${grant.role} ${one(grant.condition).expression}"] == [
      "acme-exports roles/storage.objectViewer resource.name == \"projects/_/buckets/acme-exports/objects/daily/products.csv\""
    ]
    error_message = "The import reads one object of the export's bucket."
  }

  assert {
    condition     = [for key in keys(google_project_iam_member.grant) : key if endswith(key, "aiplatform.user")] == ["match project aiplatform.user"] && google_project_service.api["aiplatform"].service == "aiplatform.googleapis.com"
    error_message = "Vertex AI is enabled, and only match may call it."
  }
}

run "with_a_mapping_of_the_catalogue" {
  command = plan

  variables {
    catalogue = { file = "gs://acme-exports/range plan.xlsx", mapping = "mappings/ours.toml" }
  }

  assert {
    condition = google_cloud_run_v2_job.this["catalogue/europe-west3"].template[0].template[0].containers[0].args == tolist([
      "catalogue", "import", "--if-changed", "gs://acme-exports/range plan.xlsx", "--mapping", "/workspace/mappings/ours.toml", "--json",
    ]) && strcontains(output.settings, "\nmapping = \"mappings/ours.toml\"\n")
    error_message = "The job reads the mapping that the settings name, and that is therefore published."
  }
}

run "a_catalogue_that_the_job_cannot_reach_is_refused" {
  command = plan

  variables {
    catalogue = { file = "products.csv" }
  }

  expect_failures = [var.catalogue]
}

run "a_mapping_outside_the_workspace_is_refused" {
  command = plan

  variables {
    catalogue = { file = "gs://acme-exports/products.csv", mapping = "../ours.toml" }
  }

  expect_failures = [var.catalogue]
}

run "a_weekly_start_is_refused" {
  command = plan

  variables {
    schedules = { collect = "15 0 * * 1" }
  }

  expect_failures = [var.schedules]
}

run "the_dashboard_is_private_and_only_reads" {
  variables {
    dashboard = { viewers = ["group:pricing@example.com"], memory_gib = 16 }
  }

  assert {
    condition = alltrue([
      for container in google_cloud_run_v2_service.dashboard["dashboard"].template[0].containers :
      container.volume_mounts[0].mount_path != "/workspace" && contains([for env in container.env : "${env.name}=${env.value}"], "PRICETRAIL_WORKSPACE=${container.volume_mounts[0].mount_path}")
    ])
    error_message = "The dashboard finds the workspace, which does not hide the stand-in image's files."
  }

  assert {
    condition     = google_cloud_run_v2_service.dashboard["dashboard"].template[0].containers[0].resources[0].limits == tomap({ cpu = "4", memory = "16Gi" })
    error_message = "The dashboard has the CPUs that its memory needs."
  }

  assert {
    condition = alltrue([
      for service, agent in { iap = google_workload_identity_service_agent.iap["dashboard"], workflows = google_workload_identity_service_agent.workflows } :
      endswith(agent.parent, "/serviceProducers/${service}.googleapis.com")
    ]) && endswith(google_project_iam_member.workflows_agent.member, "@gcp-sa-workflows.iam.gserviceaccount.com")
    error_message = "The agents that Google makes only on first use are made beforehand."
  }

  assert {
    condition = google_cloud_run_v2_service.dashboard["dashboard"].iap_enabled && alltrue([
      for member in google_cloud_run_v2_service_iam_binding.proxy["dashboard"].members : endswith(member, "@gcp-sa-iap.iam.gserviceaccount.com")
    ]) && keys(google_iap_web_cloud_run_service_iam_member.viewer) == ["group:pricing@example.com"]
    error_message = "Only the proxy calls the dashboard, and only for its viewers."
  }

  assert {
    condition = [for key in keys(local.grants) : key if startswith(key, "dashboard ")] == [
      for bucket in ["archive", "work", "workspace"] : "dashboard ${bucket} storage.objectViewer"
    ] && !contains(google_cloud_run_v2_service.dashboard["dashboard"].template[0].containers[0].args, "--review")
    error_message = "The dashboard reads three buckets, writes nothing, and cannot query."
  }
}

run "the_dashboard_is_optional" {
  command = plan

  variables {
    dashboard = null
  }

  assert {
    condition     = length(google_cloud_run_v2_service.dashboard) == 0 && !contains(keys(google_service_account.workload), "dashboard")
    error_message = "Without the variable there is no service and no account."
  }
}

run "a_public_dashboard_is_refused" {
  command = plan

  variables {
    dashboard = { viewers = ["allUsers"] }
  }

  expect_failures = [var.dashboard]
}
