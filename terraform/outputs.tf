locals {
  catalogue_settings = var.catalogue == null ? "" : format("\n[catalogue]\n%s", join("", [
    for key, value in var.catalogue : "${key} = \"${value}\"\n" if value != null
  ]))
}

output "settings" {
  description = "What pricetrail.toml must say, in place of its tables of the same names."
  value       = <<-TOML
    [storage]
    archive = "gs://${local.buckets.archive}"
    work = "gs://${local.buckets.work}"
    retention_days = ${var.retention_days}
    compression = "dictionary"
    ${local.catalogue_settings}
    [bigquery]
    project = "${var.project}"
    location = "${var.region}"
    dataset = "${google_bigquery_dataset.this["tables"].dataset_id}"
    marts_dataset = "${google_bigquery_dataset.this["marts"].dataset_id}"
  TOML
}

output "egress_addresses" {
  description = "The address that each region's requests come from."
  value       = { for region, address in google_compute_address.egress : region => address.address }
}

output "github_variables" {
  description = "The repository variables that .github/workflows/deploy.yml reads."
  value = {
    GCP_PROJECT           = var.project
    GCP_REGION            = var.region
    GCP_DEPLOYER          = google_service_account.deployer.email
    GCP_IDENTITY_PROVIDER = one(values(google_iam_workload_identity_pool_provider.github)[*].name)
  }
}

output "dashboard_url" {
  description = "Where the dashboard is, if there is one. It answers to no other name."
  value       = var.dashboard == null ? null : "https://${local.dashboard_host}"
}
