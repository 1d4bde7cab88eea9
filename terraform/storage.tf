locals {
  buckets = {
    archive   = google_storage_bucket.archive.name
    work      = google_storage_bucket.work.name
    workspace = google_storage_bucket.workspace.name
  }
}

resource "google_storage_bucket" "archive" {
  name                        = "${var.project}-pricetrail-archive"
  location                    = var.region
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  retention_policy {
    retention_period = var.retention_days * 86400
    is_locked        = var.lock_archive
  }

  dynamic "lifecycle_rule" {
    for_each = var.storage_classes
    content {
      condition {
        age            = lifecycle_rule.value
        matches_prefix = ["raw/"]
      }
      action {
        type          = "SetStorageClass"
        storage_class = lifecycle_rule.key
      }
    }
  }

  lifecycle_rule {
    condition {
      # A day late, so that an audit never misses a page that must still exist, or its dictionary.
      age            = var.retention_days + 1
      matches_prefix = ["raw/"]
    }
    action {
      type = "Delete"
    }
  }

  depends_on = [google_project_service.api]
}

resource "google_storage_bucket" "work" {
  name                        = "${var.project}-pricetrail-work"
  location                    = var.region
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
  force_destroy               = true

  # Leases are overwritten all day, and soft delete would keep and bill every version.
  soft_delete_policy {
    retention_duration_seconds = 0
  }

  depends_on = [google_project_service.api]
}

# What deploy/publish-workspace uploads, which every job mounts read-only.
resource "google_storage_bucket" "workspace" {
  name                        = "${var.project}-pricetrail-workspace"
  location                    = var.region
  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"
  force_destroy               = true

  depends_on = [google_project_service.api]
}
