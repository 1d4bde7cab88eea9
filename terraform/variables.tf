variable "project" {
  description = "The id of an existing project with billing. Give Pricetrail one of its own: the query quota covers all of it."
  type        = string
}

variable "region" {
  description = "The home region, for the buckets, the datasets, and every site whose country no other region claims."
  type        = string

  validation {
    condition     = contains(keys(var.regions), var.region)
    error_message = "Add the home region to regions."
  }
}

variable "regions" {
  description = "The regions that fetch, each from one fixed address: its private range (/26 or larger), the countries whose sites it collects, and its number of tasks. Tasks divide the sites by host, so more never make one host faster."
  type = map(object({
    cidr      = string
    countries = optional(set(string), [])
    tasks     = optional(number, 1)
  }))

  validation {
    condition     = alltrue([for country in flatten([for r in var.regions : tolist(r.countries)]) : can(regex("^[A-Z]{2}$", country))])
    error_message = "A country is a code of two capitals, such as DE."
  }

  validation {
    condition     = length(flatten([for r in var.regions : tolist(r.countries)])) == length(toset(flatten([for r in var.regions : tolist(r.countries)])))
    error_message = "A country belongs to one region."
  }

  validation {
    condition     = alltrue([for r in var.regions : can(cidrsubnet(r.cidr, 0, 0)) && try(tonumber(split("/", r.cidr)[1]) <= 26, false)]) && length(toset([for r in var.regions : r.cidr])) == length(var.regions)
    error_message = "Each region needs a range of its own, /26 or larger, such as 10.0.1.0/24."
  }

  validation {
    condition     = alltrue([for r in var.regions : r.tasks >= 1 && r.tasks == floor(r.tasks)])
    error_message = "tasks is a whole number from 1."
  }
}

variable "lock_archive" {
  description = "Whether to lock the archive's retention policy. A lock CANNOT BE UNDONE: nobody can then delete an object early, shorten the retention, or delete the bucket while it holds any."
  type        = bool
  nullable    = false
}

variable "retention_days" {
  description = "For how long nothing in the archive can be deleted. Raw pages expire after it; all else stays."
  type        = number
  default     = 1827
}

variable "storage_classes" {
  description = "The age in days at which raw pages move to each colder class. Each move is billed per object, so the first pays only for stored pages over about 25 kB, and a second over 400 kB."
  type        = map(number)
  default     = { COLDLINE = 90 }

  validation {
    condition     = alltrue([for class, days in var.storage_classes : contains(["NEARLINE", "COLDLINE", "ARCHIVE"], class) && days < var.retention_days])
    error_message = "The classes are NEARLINE, COLDLINE and ARCHIVE, each at an age below retention_days."
  }
}

variable "schedules" {
  description = "When each chain starts, as cron in UTC. Periods start at midnight UTC, and a daily start only catches a weekly site up."
  type = object({
    collect = optional(string, "15 0 * * *")
    audit   = optional(string, "0 12 1 * *")
  })
  default = {}

  # The provider takes any string, and Cloud Scheduler refuses it only halfway through an apply.
  validation {
    condition = alltrue([
      for cron in values(var.schedules) : can(regex(format("^%s$", join(" ", [
        for n in ["[0-5]?\\d", "[01]?\\d|2[0-3]", "[1-9]|[12]\\d|3[01]", "[1-9]|1[0-2]", "[0-7]"] :
        "(?:\\*|(?:${n})(?:-(?:${n}))?)(?:/[1-9]\\d?)?(?:,(?:${n})(?:-(?:${n}))?)*"
      ])), cron))
    ])
    error_message = "A schedule has five numeric cron fields, such as \"15 0 * * *\"."
  }

  validation {
    condition     = endswith(var.schedules.collect, " * * *")
    error_message = "The collect chain starts every day: each site's cadence decides how often it is fetched."
  }
}

variable "transform" {
  description = "The transform and advise jobs: their memory, the hours of a try, and the most days of history that they publish. They publish fewer if more would not fit in memory."
  type = object({
    memory_gib     = optional(number, 8)
    hours          = optional(number, 4)
    published_days = optional(number, 1827)
  })
  default = {}

  validation {
    condition     = contains([4, 8, 16, 24, 32], var.transform.memory_gib)
    error_message = "memory_gib is 4, 8, 16, 24 or 32."
  }

  validation {
    condition     = contains(range(1, 25), var.transform.hours) && var.transform.published_days >= 1 && var.transform.published_days == floor(var.transform.published_days)
    error_message = "hours is a whole number from 1 to 24, and published_days one from 1."
  }
}

variable "optional_jobs" {
  description = "Which of match, advise and alerts the daily chain also runs. match needs a catalogue, advise needs match and an advice.toml, and alerts needs its webhook."
  type        = set(string)
  default     = []

  validation {
    condition     = length(setsubtract(var.optional_jobs, ["match", "advise", "alerts"])) == 0 && (contains(var.optional_jobs, "match") || !contains(var.optional_jobs, "advise"))
    error_message = "The optional jobs are match, advise and alerts, and advise needs match."
  }
}

variable "catalogue" {
  description = "The export that the daily chain imports before match: a file in Cloud Storage, and any mapping, by its path in the workspace. The output `settings` has them as [catalogue]. The job may read that one object, so the bucket needs uniform access, and you need the right to set its IAM policy."
  type = object({
    file    = string
    mapping = optional(string)
  })
  default = null

  validation {
    condition     = var.catalogue == null || can(regex("^gs://([\\w.=-]+/)+[^/\"\\\\*\\n]+$", var.catalogue.file))
    error_message = "file is one object in Cloud Storage, such as gs://acme-exports/products.csv."
  }

  validation {
    condition     = try(var.catalogue.mapping, null) == null || can(regex("^(\\w[\\w. -]*/)*\\w[\\w. -]*$", var.catalogue.mapping))
    error_message = "mapping is a path within the workspace, such as catalogue.toml."
  }
}

variable "vertex_ai" {
  description = "Whether to enable Vertex AI and let the match job call it, for a [matching.language_model] there that has no api_key."
  type        = bool
  default     = false
  nullable    = false
}

variable "browser" {
  description = "Whether the jobs that fetch run the image with Chromium, for sites with render = \"browser\"."
  type        = bool
  default     = false
}

variable "secrets" {
  description = "The environment variables that the workspace names with { env = ... }, each with its use: \"fetching\" and the countries whose sites need it, as in \"fetching US CA\" (proxies, API keys), \"notices\" (their webhook), \"alerts\" (that of price alerts) or \"matching\" (its database and language model). Their values are added with gcloud."
  type        = map(string)
  default     = {}

  validation {
    condition     = alltrue([for name, use in var.secrets : can(regex("^[A-Z][A-Z0-9_]*$", name)) && can(regex("^(fetching( [A-Z]{2})*|notices|alerts|matching)$", use))])
    error_message = "Map a variable's NAME to \"fetching\", \"notices\", \"alerts\" or \"matching\", never to its value."
  }

  validation {
    condition     = !contains(values(var.secrets), "fetching") || alltrue([for name, region in var.regions : name == var.region || length(region.countries) == 0])
    error_message = "Several regions fetch, so say which countries need each secret, as in \"fetching US CA\". Only their regions get it."
  }
}

variable "cloud_sql_instance" {
  description = "The connection name, PROJECT:REGION:INSTANCE, of a Cloud SQL instance with a public address in this project. The match job gets its socket in /cloudsql."
  type        = string
  default     = null

  validation {
    condition     = var.cloud_sql_instance == null || can(regex("^${var.project}:[a-z0-9-]+:[a-z0-9-]+$", var.cloud_sql_instance))
    error_message = "Give the connection name of an instance in this project, as PROJECT:REGION:INSTANCE."
  }
}

variable "run_caps" {
  description = "The most that one task of discover or capture may fetch. It also stops half an hour before its timeout. [run_caps] in pricetrail.toml overrides each."
  type = object({
    requests      = optional(number, 3000000)
    browser_pages = optional(number, 100000)
  })
  default = {}

  validation {
    condition     = alltrue([for cap in values(var.run_caps) : cap >= 0 && cap == floor(cap)])
    error_message = "A cap is a whole number."
  }
}

variable "alert_emails" {
  description = "Who hears of failed chains, blocks, quarantines and the budget."
  type        = set(string)

  validation {
    condition     = length(var.alert_emails) >= 1 && length(var.alert_emails) <= 5
    error_message = "Give one to five addresses, which is as many as a budget can notify."
  }
}

variable "billing_account" {
  description = "The id of the project's billing account, which holds the budget."
  type        = string
}

variable "monthly_budget" {
  description = "The month's spending that raises alerts, in whole units of the billing account's currency. It stops nothing: run_caps and daily_query_gib do."
  type        = number
}

variable "daily_query_gib" {
  description = "How much BigQuery may scan in a day in the whole project. Past it, queries fail."
  type        = number
  default     = 1024
}

variable "github_repository_id" {
  description = "The numeric id of the GitHub repository whose main branch may deploy, if any. Unlike a name, nobody else can ever get it."
  type        = number
  default     = null

  validation {
    condition     = var.github_repository_id != 123456789
    error_message = "123456789 is an example, and would let a stranger's repository deploy. Remove it, or give your repository's id."
  }
}

variable "parser_authors" {
  description = "Who may read the archive and publish releases, such as group:parsers@example.com."
  type        = set(string)
  default     = []
}

variable "operators" {
  description = "Who may unblock sites, accept runs, append corrections, import files, start chains and read the project's logs."
  type        = set(string)
  default     = []
}

variable "dashboard" {
  description = "Serves the dashboard to these viewers, such as group:pricing@example.com. Its memory holds a search index and up to two versions of the published files. always_on spares the first viewer a wait."
  type = object({
    viewers    = set(string)
    memory_gib = optional(number, 8)
    always_on  = optional(bool, false)
  })
  default = null

  validation {
    condition     = alltrue([for viewer in try(var.dashboard.viewers, []) : can(regex("^(user|group|serviceAccount|domain):", viewer))])
    error_message = "A viewer is a user:, group:, serviceAccount: or domain:. The dashboard is never public."
  }

  validation {
    condition     = contains(range(1, 33), try(var.dashboard.memory_gib, 8))
    error_message = "memory_gib is a whole number from 1 to 32."
  }
}
