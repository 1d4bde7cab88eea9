locals {
  # Steps run in order. One is skipped if a step that it `needs` did not succeed, and otherwise runs
  # whatever failed before it: a failed discovery must not cost the period, nor one failed site keep
  # the others out of the warehouse.
  # After a failed import, `match` goes on with the last catalogue.
  # `match` reads the archive, so it goes before `load`, and its decisions reach the same day's marts.
  # `advise` loads its own two tables. It is last, as it is the longer and alerts should not wait.
  chain_table = {
    collect = [
      { job = "discover", needs = [] },
      { job = "capture", needs = [] },
      { job = "parse", needs = [] },
      { job = "catalogue", needs = [] },
      { job = "match", needs = [] },
      { job = "load", needs = [] },
      { job = "transform", needs = ["load"] },
      { job = "alerts", needs = ["transform"] },
      { job = "advise", needs = ["transform"] },
    ]
    audit = [
      { job = "audit", needs = [] },
    ]
  }

  chains = {
    for name, steps in local.chain_table : name => [for step in steps : step if contains(keys(local.jobs), step.job)]
  }
}

resource "google_workflows_workflow" "chain" {
  for_each = local.chains

  name                = "pricetrail-${each.key}"
  region              = var.region
  description         = "Runs ${join(", ", each.value[*].job)}."
  service_account     = google_service_account.workload["chain"].email
  source_contents     = file("${path.module}/chain.yaml")
  call_log_level      = "LOG_ERRORS_ONLY"
  deletion_protection = false

  user_env_vars = {
    STEPS = jsonencode([
      for step in each.value : {
        job     = "pricetrail-${step.job}"
        needs   = [for job in step.needs : "pricetrail-${job}"]
        regions = [for key, job in local.placed_jobs : google_cloud_run_v2_job.this[key].location if job.name == step.job]
        # All tries, and an hour to start them.
        seconds = (local.jobs[step.job].hours * (local.jobs[step.job].retries + 1) + 1) * 3600
      }
    ])
  }

  depends_on = [google_project_iam_member.workflows_agent]
}

resource "google_cloud_scheduler_job" "chain" {
  for_each = google_workflows_workflow.chain

  name      = each.value.name
  region    = var.region
  schedule  = var.schedules[each.key]
  time_zone = "Etc/UTC"

  retry_config {
    retry_count = 3
  }

  http_target {
    http_method = "POST"
    uri         = "https://workflowexecutions.googleapis.com/v1/${each.value.id}/executions"

    oauth_token {
      service_account_email = google_service_account.workload["scheduler"].email
    }
  }
}
