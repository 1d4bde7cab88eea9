# What example.tfvars does when it is applied as it stands.

mock_provider "google" {}

run "nobody_deploys_and_nothing_optional_runs" {
  command = plan

  assert {
    condition     = length(google_service_account_iam_member.github) == 0
    error_message = "No repository may deploy until its owner names it."
  }

  assert {
    condition     = length(setintersection(keys(local.jobs), ["catalogue", "match", "advise", "alerts"])) == 0
    error_message = "These jobs would fail without a catalogue and their settings."
  }

  assert {
    condition     = !contains(keys(google_project_service.api), "aiplatform") && length(google_storage_bucket_iam_member.catalogue) == 0
    error_message = "Vertex AI is off, and no bucket but the module's is touched."
  }

  assert {
    condition     = [for name, use in var.secrets : name if use == "alerts"] == ["PRICETRAIL_ALERTS_WEBHOOK"]
    error_message = "The alerts' secret has the name that `pricetrail init` and the docs give it."
  }
}
