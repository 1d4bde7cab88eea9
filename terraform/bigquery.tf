locals {
  # Generated from the one schema in host/core/tables. A test fails when it is stale.
  tables = jsondecode(file("${path.module}/tables.json"))
}

resource "google_bigquery_dataset" "this" {
  for_each = {
    tables = { id = "pricetrail", description = "The archive's rows. Only `pricetrail load` and `advise` write here, and only append." }
    marts  = { id = "pricetrail_marts", description = "What `pricetrail transform` builds with dbt." }
  }

  dataset_id                 = each.value.id
  description                = each.value.description
  location                   = var.region
  delete_contents_on_destroy = false

  depends_on = [google_project_service.api]
}

resource "google_bigquery_table" "this" {
  for_each = local.tables

  dataset_id          = google_bigquery_dataset.this["tables"].dataset_id
  table_id            = each.key
  description         = each.value.description
  schema              = jsonencode(each.value.schema.fields)
  clustering          = each.value.clustering.fields
  deletion_protection = true

  time_partitioning {
    type  = each.value.timePartitioning.type
    field = each.value.timePartitioning.field
  }
}

resource "google_cloud_quotas_quota_preference" "daily_queries" {
  parent        = "projects/${var.project}"
  name          = "pricetrail-daily-queries"
  service       = "bigquery.googleapis.com"
  quota_id      = "QueryUsagePerDay"
  contact_email = sort(var.alert_emails)[0]

  # Google's default is 200 TiB, and it questions a cut of over a tenth.
  ignore_safety_checks = "QUOTA_DECREASE_PERCENTAGE_TOO_HIGH"

  quota_config {
    preferred_value = var.daily_query_gib * 1024 # in MiB
  }

  depends_on = [google_project_service.api]
}
