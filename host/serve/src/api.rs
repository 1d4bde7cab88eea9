//! JSON under `/api/v1`. Its OpenAPI document is made from these handlers and their types.

mod departures;
mod market;

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::Uri;
use axum::response::{Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use pricetrail_marts::{
    Action, AdviceTotal, Change, Coverage, Held, Offer, OfferKey, OfferSearch, Recommendation, Run,
    Sighting, Stopped,
};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa::{OpenApi, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::{App, Shared};
use crate::csv;
use crate::evidence::Observed;
use crate::outdated::Freshness;
use crate::pages::changes::ChangeFilter;
use crate::pages::held::HeldFilter;
use crate::pages::offer::position;
use crate::pages::recommendation::Grounded;
use crate::pages::recommendations::{AdviceFilter, CountryFilter};
use crate::pages::reference;
use crate::pages::run::RunOutcome;
use crate::pages::unadvised::UnadvisedFilter;
use crate::params::{Listing, Paged, Paging};
use crate::problem::{Problem, Result};
use crate::site::Site;

/// What any operation may answer, each time with a [`Problem`].
const PROBLEMS: [(&str, &str); 6] = [
    ("400", "A parameter is unknown or wrong."),
    ("401", "The server has a token, and the request lacks it."),
    ("403", "The Host is unknown, or the request went round the proxy."),
    ("404", "The id names nothing."),
    ("410", "The archived page is withheld or has expired."),
    ("503", "Nothing is published yet."),
];

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Pricetrail",
        description = "Competitors' prices, and the evidence for each. Amounts are decimal strings, and times are UTC. A list has `items` and `total`; follow its `next` until that is null. An answer whose inputs have changed since it was published says why in the header `Pricetrail-Outdated`."
    ),
    components(schemas(Problem)),
    security((), ("token" = [])),
)]
struct Document;

/// A zip that `pricetrail verify` checks.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub(crate) struct Bundle(#[expect(dead_code, reason = "only its schema is used")] Vec<u8>);

pub(crate) fn routes() -> Router<Arc<App>> {
    let (router, mut document) = OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(freshness))
        .routes(routes!(sites))
        .routes(routes!(site))
        .routes(routes!(coverage))
        .routes(routes!(runs))
        .routes(routes!(run))
        .routes(routes!(offers))
        .routes(routes!(offer))
        .routes(routes!(history))
        .routes(routes!(changes))
        .routes(routes!(held))
        .merge(market::routes())
        .merge(departures::routes())
        .routes(routes!(unadvised))
        .routes(routes!(totals))
        .routes(routes!(recommendations))
        .routes(routes!(recommendation))
        .routes(routes!(recommendation_bundle))
        .routes(routes!(evidence))
        .routes(routes!(bundle))
        .split_for_parts();
    document.info.license = None;
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", token);
    for operation in document.paths.paths.values_mut().filter_map(|path| path.get.as_mut()) {
        operation.tags = None;
        for (status, meaning) in PROBLEMS {
            let content = Content::new(Some(Ref::from_schema_name("Problem")));
            let response =
                ResponseBuilder::new().description(meaning).content("application/json", content);
            operation.responses.responses.insert(status.into(), response.into());
        }
    }
    let page = reference::page(&serde_json::json!(document));
    router.route("/api", get(page)).route("/api/v1/openapi.json", get(Json(document)))
}

/// Answers what no route took. A third of all offer ids hold a `/`, which a client may well leave as it is.
pub(crate) async fn astray(uri: Uri) -> Result<Redirect> {
    const OFFERS: &str = "/api/v1/offers/";
    let target = uri.path_and_query().and_then(|target| target.as_str().strip_prefix(OFFERS));
    let (key, rest) = target
        .and_then(|target| target.split_once("=="))
        .and_then(|(id, rest)| Some((id.parse::<OfferKey>().ok()?, rest)))
        .ok_or_else(|| Problem::not_found("There is nothing at this address."))?;
    Ok(Redirect::permanent(&format!("{OFFERS}{key}{rest}")))
}

/// Whether what is published is current.
#[utoipa::path(get, path = "/api/v1/outdated", responses((status = OK, description = "A cause for each part that is not.", body = Freshness)))]
async fn freshness(State(app): Shared) -> Result<Json<Freshness>> {
    Freshness::of(&app).await.map(Json)
}

/// The sites of the registry, and those that have a history.
#[utoipa::path(get, path = "/api/v1/sites", params(Paging), responses((status = OK, description = "By name.", body = Paged<Site>)))]
async fn sites(State(app): Shared, listing: Listing) -> Result<Json<Paged<Site>>> {
    Ok(Json(listing.paging.of(&Site::all(&app).await?)))
}

/// One site.
#[utoipa::path(get, path = "/api/v1/sites/{site}", responses((status = OK, description = "The site.", body = Site)))]
async fn site(State(app): Shared, Path(site): Path<String>) -> Result<Json<Site>> {
    Site::named(&app, &site).await.map(Json)
}

/// A site's periods, missed ones included.
#[utoipa::path(get, path = "/api/v1/sites/{site}/coverage", params(Paging), responses((status = OK, description = "Oldest first.", body = Paged<Coverage>)))]
async fn coverage(
    State(app): Shared,
    Path(site): Path<String>,
    listing: Listing,
) -> Result<Json<Paged<Coverage>>> {
    let site = Site::named(&app, &site).await?.site;
    app.page(listing.paging, move |views| Ok(views.find::<Coverage>(&[("site", &site)])?))
        .await
        .map(Json)
}

/// A site's finished runs.
#[utoipa::path(get, path = "/api/v1/sites/{site}/runs", params(Paging), responses((status = OK, description = "Oldest first.", body = Paged<Run>)))]
async fn runs(
    State(app): Shared,
    Path(site): Path<String>,
    listing: Listing,
) -> Result<Json<Paged<Run>>> {
    let site = Site::named(&app, &site).await?.site;
    app.page(listing.paging, move |views| Ok(views.find::<Run>(&[("site", &site)])?))
        .await
        .map(Json)
}

/// One run, with the cause of each problem and the commands that mend it.
#[utoipa::path(get, path = "/api/v1/runs/{run_id}", responses((status = OK, description = "From the archive.", body = RunOutcome)))]
async fn run(State(app): Shared, Path(run_id): Path<String>) -> Result<Json<RunOutcome>> {
    Ok(Json(app.services_now().await?.run(&run_id.parse()?).await?.into()))
}

/// Offers as they were last seen.
#[utoipa::path(get, path = "/api/v1/offers", params(OfferSearch, Paging), responses((status = OK, description = "Those that fit.", body = Paged<Offer>)))]
async fn offers(State(app): Shared, listing: Listing<OfferSearch>) -> Result<Json<Paged<Offer>>> {
    app.page(listing.paging, move |views| Ok(views.search(&listing.filter)?)).await.map(Json)
}

/// One offer.
///
/// An `offer_id` is Base64. Percent-encode it, or write `-` for `+` and `_` for `/`.
#[utoipa::path(get, path = "/api/v1/offers/{offer_id}", responses((status = OK, description = "As it was last seen.", body = Offer)))]
async fn offer(State(app): Shared, Path(offer_id): Path<String>) -> Result<Json<Offer>> {
    app.query(move |views| Ok(Json(views.read(&[position(views, &offer_id)?])?.remove(0)))).await
}

/// An offer in each period in which it was seen.
///
/// The history continues across a change of URL. A missed period has no item.
#[utoipa::path(get, path = "/api/v1/offers/{offer_id}/history", params(Paging), responses((status = OK, description = "Oldest first.", body = Paged<Sighting>)))]
async fn history(
    State(app): Shared,
    Path(offer_id): Path<String>,
    listing: Listing,
) -> Result<Json<Paged<Sighting>>> {
    app.page(listing.paging, move |views| Ok(views.history(position(views, &offer_id)?)?))
        .await
        .map(Json)
}

/// What changed in each site's latest period.
#[utoipa::path(get, path = "/api/v1/changes", params(ChangeFilter, Paging), responses((status = OK, description = "By kind, the largest first.", body = Paged<Change>)))]
async fn changes(
    State(app): Shared,
    listing: Listing<ChangeFilter>,
) -> Result<Json<Paged<Change>>> {
    app.page(listing.paging, move |views| listing.filter.find(views)).await.map(Json)
}

/// The rows that something contradicts, which wait for a person.
#[utoipa::path(get, path = "/api/v1/held", params(HeldFilter, Paging), responses((status = OK, description = "By site and cause, oldest first.", body = Paged<Held>)))]
async fn held(State(app): Shared, listing: Listing<HeldFilter>) -> Result<Json<Paged<Held>>> {
    app.page(listing.paging, move |views| listing.filter.find(views)).await.map(Json)
}

/// Recommendations that are open, applied or recent.
#[utoipa::path(get, path = "/api/v1/recommendations", params(AdviceFilter, Paging), responses((status = OK, description = "By country.", body = Paged<Recommendation>)))]
async fn recommendations(
    State(app): Shared,
    listing: Listing<AdviceFilter>,
) -> Result<Json<Paged<Recommendation>>> {
    listing.filter.page(&app, listing.paging).await.map(Json)
}

/// The matched products that a guardrail stops, or that no rule fits.
#[utoipa::path(get, path = "/api/v1/unadvised", params(UnadvisedFilter, Paging), responses((status = OK, description = "By country and cause.", body = Paged<Stopped>)))]
async fn unadvised(
    State(app): Shared,
    listing: Listing<UnadvisedFilter>,
) -> Result<Json<Paged<Stopped>>> {
    app.page(listing.paging, move |views| listing.filter.find(views)).await.map(Json)
}

/// The units and the margin that the open markdowns give up.
#[utoipa::path(get, path = "/api/v1/recommendations/totals", params(CountryFilter, Paging), responses((status = OK, description = "By country and currency.", body = Paged<AdviceTotal>)))]
async fn totals(
    State(app): Shared,
    listing: Listing<CountryFilter>,
) -> Result<Json<Paged<AdviceTotal>>> {
    Ok(Json(listing.paging.of(&listing.filter.totals(&app, Action::Markdown).await?)))
}

/// One recommendation, with the competitors' prices that it rests on.
#[utoipa::path(get, path = "/api/v1/recommendations/{recommendation_id}", responses((status = OK, description = "As it was recorded.", body = Grounded)))]
async fn recommendation(
    State(app): Shared,
    Path(recommendation_id): Path<String>,
) -> Result<Json<Grounded>> {
    Grounded::get(&app, &recommendation_id).await.map(Json)
}

/// The evidence bundle of a recommendation, with each competitor's page.
#[utoipa::path(get, path = "/api/v1/recommendations/{recommendation_id}/bundle", responses((status = OK, description = "What `pricetrail prove` writes.", body = Bundle, content_type = "application/zip")))]
async fn recommendation_bundle(
    State(app): Shared,
    Path(recommendation_id): Path<String>,
) -> Result<Response> {
    let id = recommendation_id.parse()?;
    Ok(csv::download(
        &format!("{id}.zip"),
        "application/zip",
        app.evidences.prove_advice(&id).await?,
    ))
}

/// The stored row of an observation, with the rule and release that read each field.
#[utoipa::path(get, path = "/api/v1/evidence/{observation_id}", responses((status = OK, description = "From the archive.", body = Observed)))]
async fn evidence(
    State(app): Shared,
    Path(observation_id): Path<String>,
) -> Result<Json<Observed>> {
    Ok(Json(app.evidences.get(&observation_id).await?.observed()))
}

/// The evidence bundle of an observation. Making it parses the page again.
#[utoipa::path(get, path = "/api/v1/evidence/{observation_id}/bundle", responses((status = OK, description = "What `pricetrail prove` writes.", body = Bundle, content_type = "application/zip")))]
async fn bundle(State(app): Shared, Path(observation_id): Path<String>) -> Result<Response> {
    let evidence = app.evidences.get(&observation_id).await?;
    let (_, zip) = app.evidences.prove(&evidence).await??;
    Ok(csv::download(&format!("{}.zip", evidence.row.observation_id), "application/zip", zip))
}
