locals {
  channels = [for channel in google_monitoring_notification_channel.email : channel.id]
  job_logs = "resource.type=\"cloud_run_job\" AND resource.labels.job_name:\"pricetrail-\""

  log_alerts = {
    failed = {
      title  = "a chain failed"
      filter = "resource.type=\"workflows.googleapis.com/Workflow\" AND resource.labels.workflow_id:\"pricetrail-\" AND severity>=ERROR"
      about  = "resource.labels.workflow_id"
    }
    blocked = {
      title  = "a site is blocked"
      filter = "${local.job_logs} AND jsonPayload.notice=\"blocked\""
      about  = "jsonPayload.site"
    }
    quarantined = {
      title  = "a run is quarantined"
      filter = "${local.job_logs} AND jsonPayload.notice=\"quarantined\""
      about  = "jsonPayload.site"
    }
    # Exit status 3, whatever its cause: a cap, a lapsed approval, an audit's finding, an old block.
    attention = {
      title  = "a job needs attention"
      filter = "${local.job_logs} AND jsonPayload.notice=\"attention\""
      about  = "resource.labels.job_name"
    }
  }
}

resource "google_monitoring_notification_channel" "email" {
  for_each = var.alert_emails

  display_name = "Pricetrail: ${each.key}"
  type         = "email"
  labels       = { email_address = each.key }

  depends_on = [google_project_service.api]
}

resource "google_monitoring_alert_policy" "log" {
  for_each = local.log_alerts

  display_name          = "Pricetrail: ${each.value.title}"
  combiner              = "OR"
  notification_channels = local.channels

  conditions {
    display_name = each.value.title
    condition_matched_log {
      filter           = each.value.filter
      label_extractors = { about = "EXTRACT(${each.value.about})" }
    }
  }

  alert_strategy {
    auto_close = "3600s"
    notification_rate_limit {
      period = "3600s"
    }
  }

  documentation {
    content = "See the runbook in Pricetrail's docs/guides/deployment.md."
  }
}

resource "google_monitoring_alert_policy" "did_not_run" {
  display_name          = "Pricetrail: the collect chain did not run"
  combiner              = "OR"
  notification_channels = local.channels

  # A condition of absence looks back less than a day, so this asks in PromQL.
  conditions {
    display_name = "no start in 25 hours"
    condition_prometheus_query_language {
      query = format(
        "(sum(increase(workflows_googleapis_com:started_execution_count{monitored_resource=%q,workflow_id=%q}[25h])) or vector(0)) == 0",
        "workflows.googleapis.com/Workflow", google_workflows_workflow.chain["collect"].name,
      )
      evaluation_interval = "600s"
      # The metric has no data before the first run.
      disable_metric_validation = true
    }
  }

  documentation {
    content = "A period that is missed stays missing. Start the chain: gcloud workflows execute pricetrail-collect --location ${var.region}"
  }
}

resource "google_billing_budget" "monthly" {
  billing_account = var.billing_account
  display_name    = "Pricetrail"

  budget_filter {
    projects = ["projects/${data.google_project.this.number}"]
  }

  amount {
    specified_amount {
      units = var.monthly_budget
    }
  }

  threshold_rules {
    threshold_percent = 0.8
  }

  threshold_rules {
    threshold_percent = 1
  }

  threshold_rules {
    threshold_percent = 1
    spend_basis       = "FORECASTED_SPEND"
  }

  all_updates_rule {
    monitoring_notification_channels = local.channels
  }
}
