# To add a job, give it a row here and a step in a chain of chains.tf.
locals {
  # Both jobs that run dbt publish every view, so they are of one size.
  dbt_job = {
    image  = "transform"
    memory = "${var.transform.memory_gib}Gi"
    # The fewest that Cloud Run allows for the memory.
    cpu     = var.transform.memory_gib / 4
    hours   = var.transform.hours
    retries = 1
    environment = {
      PRICETRAIL_DASH_DAYS = tostring(var.transform.published_days)
      # What fits: the job takes 3 GB, and 0.15 GB for each million rows of history.
      PRICETRAIL_DASH_ROWS = tostring(floor((var.transform.memory_gib - 3) / 0.15) * 1000000)
      # BigQuery runs the models. DuckDB only sorts, and its files take the rest of the memory.
      PRICETRAIL_DUCKDB_MEMORY = "2GB"
    }
  }

  job_table = {
    discover = {
      args    = ["discover"]
      fetches = true
      hours   = 3
      access  = ["archive.append", "work.write"]
      secrets = ["fetching", "notices"]
    }
    capture = {
      args    = ["capture"]
      fetches = true
      hours   = 23
      access  = ["archive.append", "work.write"]
      secrets = ["fetching", "notices"]
    }
    parse = {
      args    = ["parse"]
      tasks   = max([for region in var.regions : region.tasks]...)
      cpu     = 2
      hours   = 4
      access  = ["archive.append", "work.write"]
      secrets = ["notices"]
    }
    catalogue = {
      args = concat(
        ["catalogue", "import", "--if-changed"],
        try([var.catalogue.file], []),
        try(["--mapping", "${local.environment.PRICETRAIL_WORKSPACE}/${var.catalogue.mapping}"], []),
      )
      hours  = 1
      access = ["archive.read", "work.read", "catalogue.write"]
    }
    match = {
      args    = ["match"]
      image   = "match"
      cpu     = 4
      memory  = "8Gi"
      hours   = 4
      retries = 1
      access  = concat(["archive.read", "work.read", "matches.write"], var.cloud_sql_instance == null ? [] : ["database"], var.vertex_ai ? ["vertex"] : [])
      secrets = ["matching"]
    }
    load = {
      args   = ["load"]
      hours  = 4
      access = ["archive.load", "work.read", "tables.append", "queries"]
    }
    transform = merge(local.dbt_job, {
      args   = ["transform"]
      access = ["archive.read", "work.write", "tables.read", "marts.write", "queries"]
    })
    advise = merge(local.dbt_job, {
      args   = ["advise", "--no-transform"]
      access = ["archive.load", "work.read", "advice.write", "tables.read", "marts.write", "queries"]
    })
    alerts = {
      args    = ["alerts"]
      hours   = 1
      access  = ["archive.read", "work.read", "alerts.write"]
      secrets = ["alerts"]
    }
    audit = {
      args    = ["audit", "--sample", "1%", "--seed", "today"]
      cpu     = 2
      hours   = 12
      retries = 1
      access  = ["archive.read", "work.read"]
      secrets = ["notices"]
    }
  }

  jobs_left_out = setunion(setsubtract(["match", "advise", "alerts"], var.optional_jobs), var.catalogue == null ? ["catalogue"] : [])

  jobs = {
    for name, row in local.job_table : name => merge({
      fetches     = false
      image       = try(row.fetches, false) && var.browser ? "browser" : "collector"
      memory      = try(row.fetches, false) && var.browser ? "4Gi" : "2Gi"
      cpu         = 1
      tasks       = 1
      retries     = 2
      secrets     = []
      environment = {}
    }, row) if !contains(local.jobs_left_out, name)
  }

  # The home region takes every site that no other claims.
  claimed = sort(flatten([for name, region in var.regions : tolist(region.countries) if name != var.region]))
  region_args = {
    for name, region in var.regions : name => (
      name == var.region
      ? flatten([for country in local.claimed : ["--except-country", country]])
      : flatten([for country in sort(region.countries) : ["--country", country]])
    ) if name == var.region || length(region.countries) > 0
  }

  # A job that fetches exists in each region, and any other at home.
  placed_jobs = merge([
    for name, job in local.jobs : {
      for region in job.fetches ? keys(local.region_args) : [var.region] :
      "${name}/${region}" => merge(job, {
        name   = name
        region = region
        args   = concat(job.args, job.fetches ? local.region_args[region] : [])
        tasks  = job.fetches ? var.regions[region].tasks : job.tasks
        # Regions share no account, or each could read the others' secrets. A region's name is too long for an id.
        account = region == var.region ? name : "${name}-${substr(sha1(region), 0, 6)}"
        secrets = [
          for secret, use in local.secret_uses : secret
          if contains(job.secrets, use.kind) && (length(use.regions) == 0 || contains(use.regions, region))
        ]
        environment = merge(job.environment, !job.fetches ? {} : {
          # A cap ends a run in order, where the task's timeout would kill it and start it twice more.
          PRICETRAIL_RUN_CAPS = <<-TOML
            time = "${job.hours * 60 - 30}m"
            requests = ${var.run_caps.requests}
            browser_pages = ${var.run_caps.browser_pages}
          TOML
        })
      })
    }
  ]...)

  environment = {
    PRICETRAIL_WORKSPACE  = "/workspace"
    PRICETRAIL_LOG_FORMAT = "json"
    # Cloud Run would retry exit status 3 and stop the chain. An alert reads the log instead.
    PRICETRAIL_UNATTENDED = "true"
  }
}

resource "google_cloud_run_v2_job" "this" {
  for_each = local.placed_jobs

  name     = "pricetrail-${each.value.name}"
  location = each.value.region
  # deploy/release reads this to know which image the job gets.
  labels              = { pricetrail-image = each.value.image }
  deletion_protection = false

  template {
    task_count = each.value.tasks

    template {
      service_account = google_service_account.workload[each.value.account].email
      timeout         = "${each.value.hours * 3600}s"
      max_retries     = each.value.retries

      containers {
        # Stands in until the first release. It has no such command, so a chain fails loudly.
        image   = "us-docker.pkg.dev/cloudrun/container/job"
        command = ["pricetrail"]
        args    = concat(each.value.args, ["--json"])

        resources {
          limits = { cpu = each.value.cpu, memory = each.value.memory }
        }

        dynamic "env" {
          for_each = merge(local.environment, each.value.environment)
          content {
            name  = env.key
            value = env.value
          }
        }

        dynamic "env" {
          for_each = toset(each.value.secrets)
          content {
            name = env.key
            value_source {
              secret_key_ref {
                secret  = google_secret_manager_secret.this[env.key].secret_id
                version = "latest"
              }
            }
          }
        }

        volume_mounts {
          name       = "workspace"
          mount_path = local.environment.PRICETRAIL_WORKSPACE
        }

        dynamic "volume_mounts" {
          for_each = contains(each.value.access, "database") ? ["cloudsql"] : []
          content {
            name       = volume_mounts.value
            mount_path = "/cloudsql"
          }
        }
      }

      volumes {
        name = "workspace"
        gcs {
          bucket    = local.buckets.workspace
          read_only = true
        }
      }

      dynamic "volumes" {
        for_each = contains(each.value.access, "database") ? ["cloudsql"] : []
        content {
          name = volumes.value
          cloud_sql_instance {
            instances = [var.cloud_sql_instance]
          }
        }
      }

      dynamic "vpc_access" {
        for_each = each.value.fetches ? [google_compute_subnetwork.egress[each.value.region]] : []
        content {
          egress = "ALL_TRAFFIC"
          network_interfaces {
            network    = google_compute_network.egress.name
            subnetwork = vpc_access.value.name
          }
        }
      }
    }
  }

  # A release changes the image, so that the deployer needs no right to change anything else.
  lifecycle {
    ignore_changes = [template[0].template[0].containers[0].image, client, client_version]
  }

  depends_on = [
    google_compute_router_nat.egress,
    google_secret_manager_secret_iam_member.workload,
    google_secret_manager_secret_version.blank,
    google_storage_bucket_iam_member.catalogue,
    google_storage_bucket_iam_member.grant,
  ]
}
