project         = "example-prices"
billing_account = "000000-000000-000000"
monthly_budget  = 500
alert_emails    = ["pricing-ops@example.com"]

region = "europe-west3"
regions = {
  europe-west3 = { cidr = "10.0.1.0/24", tasks = 2 }
  us-east1     = { cidr = "10.0.2.0/24", countries = ["US", "CA"] }
}

# Lock it once the first weeks look right. That cannot be undone.
lock_archive = false

# Pages that are compressed with dictionaries are too small to pay for a move to a colder class.
storage_classes = {}

# The export of your own products, which the daily chain then imports.
# catalogue = { file = "gs://acme-exports/products.csv" }

# Turn these on once you have a catalogue, advice.toml and the alerts' settings.
# optional_jobs = ["match", "advise", "alerts"]

secrets = {
  PRICETRAIL_ALERTS_WEBHOOK = "alerts"
  PRICETRAIL_WEBHOOK        = "notices"
  PROXY_PASSWORD            = "fetching US CA"
}

# The id of your own repository, whose main branch may then deploy.
# github_repository_id = ...

parser_authors = ["group:parsers@example.com"]
operators      = ["group:pricing-ops@example.com"]

# Leave this out for no dashboard.
dashboard = { viewers = ["group:pricing@example.com"] }
