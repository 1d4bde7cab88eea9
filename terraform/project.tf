data "google_project" "this" {
  project_id = var.project
}

resource "google_project_service" "api" {
  for_each = toset(concat(var.cloud_sql_instance == null ? [] : ["sqladmin"], var.vertex_ai ? ["aiplatform"] : [], [
    "artifactregistry", "bigquery", "billingbudgets", "cloudquotas", "cloudscheduler", "compute",
    "iam", "iamcredentials", "logging", "monitoring", "run", "secretmanager", "storage", "sts",
    "workflowexecutions", "workflows", "workloadidentity",
  ]))

  service            = "${each.key}.googleapis.com"
  disable_on_destroy = false
}

# Google makes a service's agent some time after its first use, which is too late for that use.
locals {
  service_producers = "projects/${data.google_project.this.number}/locations/global/serviceProducers"
}

resource "google_workload_identity_service_agent" "workflows" {
  parent = "${local.service_producers}/workflows.googleapis.com"

  depends_on = [google_project_service.api]
}

# An agent that is made on request is given no role.
resource "google_project_iam_member" "workflows_agent" {
  project = var.project
  role    = "roles/workflows.serviceAgent"
  member  = "serviceAccount:service-${data.google_project.this.number}@gcp-sa-workflows.iam.gserviceaccount.com"

  depends_on = [google_workload_identity_service_agent.workflows]
}
