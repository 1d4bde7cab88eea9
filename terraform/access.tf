# One service account for each workload, and everything that anyone may do to the data.

locals {
  # The kinds of access that a row of jobs.tf can name. None deletes or overwrites in the archive:
  # both need storage.objects.delete.
  access = {
    "archive.read"   = [{ bucket = "archive", role = "storage.objectViewer" }]
    "archive.append" = [{ bucket = "archive", role = "storage.objectViewer" }, { bucket = "archive", role = "storage.objectCreator" }]
    # A load job also reads the bucket's own metadata.
    "archive.load"   = [{ bucket = "archive", role = "storage.objectViewer" }, { bucket = "archive", role = "storage.legacyBucketReader" }]
    "work.read"      = [{ bucket = "work", role = "storage.objectViewer" }]
    "work.write"     = [{ bucket = "work", role = "storage.objectUser" }]
    "workspace.read" = [{ bucket = "workspace", role = "storage.objectViewer" }]
    "tables.read"    = [{ dataset = "tables", role = "bigquery.dataViewer" }]
    "tables.append"  = [{ dataset = "tables", role = "pricetrailLoader" }]
    "marts.read"     = [{ dataset = "marts", role = "bigquery.dataViewer" }]
    "marts.write"    = [{ dataset = "marts", role = "bigquery.dataEditor" }]
    "queries"        = [{ project = true, role = "pricetrailQueries" }]
    "jobs.watch"     = [{ project = true, role = "pricetrailWatcher" }, { project = true, role = "logging.logWriter" }]
    "database"       = [{ project = true, role = "cloudsql.client" }]
    "vertex"         = [{ project = true, role = "aiplatform.user" }]
    "logs.read"      = [{ project = true, role = "logging.viewer" }]
    "chains.start"   = [{ project = true, role = "workflows.invoker" }]
    # These write only to keys that begin as `under` says, and append only to the tables named.
    "catalogue.write" = [
      { bucket = "archive", role = "storage.objectCreator", under = ["ledgers/catalogue/", "seals/ledgers/catalogue/"] },
    ]
    "matches.write" = [
      { bucket = "archive", role = "storage.objectCreator", under = ["ledgers/match_", "seals/ledgers/match_"] },
      { bucket = "work", role = "storage.objectUser", under = ["matching/"] },
    ]
    "advice.write" = [
      { bucket = "archive", role = "storage.objectCreator", under = ["ledgers/advice_rules/", "ledgers/recommendations/", "seals/ledgers/advice_rules/", "seals/ledgers/recommendations/"] },
      { bucket = "work", role = "storage.objectUser", under = ["marts/", "transform/", "leases/transform"] },
      { table = "advice_rules", role = "pricetrailLoader" },
      { table = "recommendations", role = "pricetrailLoader" },
      { dataset = "tables", role = "pricetrailTableMaker" },
    ]
    "alerts.write" = [
      { bucket = "archive", role = "storage.objectCreator", under = ["ledgers/price_alerts/", "seals/ledgers/price_alerts/"] },
      { bucket = "work", role = "storage.objectUser", under = ["leases/alerts"] },
    ]
  }

  custom_roles = {
    # BigQuery's own roles that can load can also drop tables.
    pricetrailLoader = [
      "bigquery.datasets.get", "bigquery.tables.create", "bigquery.tables.get",
      "bigquery.tables.getData", "bigquery.tables.update", "bigquery.tables.updateData",
    ]
    # Google asks for this on the dataset for any load, even into a table that exists.
    pricetrailTableMaker = ["bigquery.tables.create"]
    # A loader must be able to wait for a job that someone else started.
    pricetrailQueries = ["bigquery.jobs.create", "bigquery.jobs.get"]
    # An operation belongs to the project, not to the job that it runs.
    pricetrailWatcher = ["run.executions.get", "run.operations.get"]
  }

  workloads = merge(
    { for job in local.placed_jobs : job.account => concat(job.access, ["workspace.read"]) },
    { for name in keys(local.dashboard) : name => ["archive.read", "work.read", "workspace.read"] },
    { chain = ["jobs.watch"], scheduler = ["chains.start"] },
  )

  holders = merge(
    { for name, access in local.workloads : name => { member = google_service_account.workload[name].member, access = access } },
    # It checks a registry with `pricetrail site list` before it publishes it.
    { deployer = { member = google_service_account.deployer.member, access = ["archive.read", "work.read"] } },
    { for member in var.parser_authors : "author ${member}" => { member = member, access = ["archive.read", "work.read"] } },
    { for member in var.operators : "operator ${member}" => { member = member, access = ["archive.append", "work.write", "chains.start", "logs.read"] } },
  )

  grants = merge([
    for name, holder in local.holders : {
      for grant in flatten([for kind in holder.access : local.access[kind]]) :
      "${name} ${try(grant.bucket, grant.dataset, grant.table, "project")} ${grant.role}" => merge(grant, {
        member = holder.member
        role   = contains(keys(local.custom_roles), grant.role) ? google_project_iam_custom_role.this[grant.role].name : "roles/${grant.role}"
      })
    }
  ]...)
}

resource "google_service_account" "workload" {
  for_each = local.workloads

  account_id   = "pricetrail-${each.key}"
  display_name = "Pricetrail: ${each.key}"

  depends_on = [google_project_service.api]
}

resource "google_project_iam_custom_role" "this" {
  for_each = local.custom_roles

  role_id     = each.key
  title       = each.key
  permissions = each.value

  depends_on = [google_project_service.api]
}

resource "google_storage_bucket_iam_member" "grant" {
  for_each = { for key, grant in local.grants : key => grant if contains(keys(grant), "bucket") }

  bucket = local.buckets[each.value.bucket]
  role   = each.value.role
  member = each.value.member

  dynamic "condition" {
    for_each = try([each.value.under], [])
    content {
      title = "Its own objects"
      expression = join(" || ", [
        for prefix in condition.value :
        "resource.name.startsWith(\"projects/_/buckets/${local.buckets[each.value.bucket]}/objects/${prefix}\")"
      ])
    }
  }
}

resource "google_bigquery_table_iam_member" "grant" {
  for_each = { for key, grant in local.grants : key => grant if contains(keys(grant), "table") }

  dataset_id = google_bigquery_table.this[each.value.table].dataset_id
  table_id   = google_bigquery_table.this[each.value.table].table_id
  role       = each.value.role
  member     = each.value.member
}

resource "google_bigquery_dataset_iam_member" "grant" {
  for_each = { for key, grant in local.grants : key => grant if contains(keys(grant), "dataset") }

  dataset_id = google_bigquery_dataset.this[each.value.dataset].dataset_id
  role       = each.value.role
  member     = each.value.member
}

resource "google_project_iam_member" "grant" {
  for_each = { for key, grant in local.grants : key => grant if contains(keys(grant), "project") }

  project = var.project
  role    = each.value.role
  member  = each.value.member
}

resource "google_storage_bucket_iam_member" "publish" {
  for_each = var.parser_authors

  bucket = local.buckets.archive
  role   = "roles/storage.objectCreator"
  member = each.key

  condition {
    title = "Releases only"
    expression = join(" || ", [
      for prefix in ["modules", "selectors", "releases", "seals/releases"] :
      "resource.name.startsWith(\"projects/_/buckets/${local.buckets.archive}/objects/${prefix}/\")"
    ])
  }
}

# The export's bucket is not the module's, and may hold much else.
resource "google_storage_bucket_iam_member" "catalogue" {
  for_each = var.catalogue == null ? {} : { catalogue = regex("^gs://(?P<bucket>[^/]+)/(?P<object>.+)$", var.catalogue.file) }

  bucket = each.value.bucket
  role   = "roles/storage.objectViewer"
  member = google_service_account.workload[each.key].member

  condition {
    title      = "The catalogue only"
    expression = "resource.name == \"projects/_/buckets/${each.value.bucket}/objects/${each.value.object}\""
  }
}

resource "google_secret_manager_secret_iam_member" "workload" {
  for_each = merge([
    for job in local.placed_jobs : {
      for secret in job.secrets : "${job.account} ${secret}" => { account = job.account, secret = secret }
    }
  ]...)

  secret_id = google_secret_manager_secret.this[each.value.secret].secret_id
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.workload[each.value.account].member
}

resource "google_cloud_run_v2_job_iam_member" "chain" {
  for_each = google_cloud_run_v2_job.this

  name     = each.value.name
  location = each.value.location
  role     = "roles/run.invoker"
  member   = google_service_account.workload["chain"].member
}
