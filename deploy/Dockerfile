# Four images from one build, at the root of the checkout:
#   docker build --file deploy/Dockerfile --target collector .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package pricetrail

# For sites with render = "browser".
FROM debian:bookworm-slim AS browser
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates chromium chromium-sandbox fonts-liberation \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 65532 --create-home pricetrail
COPY --from=build /src/target/release/pricetrail /usr/local/bin/
USER 65532
WORKDIR /workspace
ENTRYPOINT ["pricetrail"]

# The dbt project itself is in the binary.
FROM python:3.13-slim-bookworm AS transform
COPY dbt/requirements.txt dbt/requirements-bigquery.txt /tmp/
RUN python -m venv /usr/local/dbt \
    && /usr/local/dbt/bin/pip install --no-cache-dir --requirement /tmp/requirements-bigquery.txt \
    && useradd --uid 65532 --create-home pricetrail
ENV PRICETRAIL_DBT=/usr/local/dbt/bin/dbt
COPY --from=build /src/target/release/pricetrail /usr/local/bin/
USER 65532
WORKDIR /workspace
ENTRYPOINT ["pricetrail"]

# The C library, CA certificates and the binary. There is no shell.
FROM gcr.io/distroless/cc-debian12:nonroot AS collector
COPY --from=build /src/target/release/pricetrail /usr/local/bin/
WORKDIR /workspace
ENTRYPOINT ["pricetrail"]

# With the default embedding model, so that no run downloads it and no later upload changes a match.
FROM collector AS match
ARG MODEL=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
ARG SOURCE=https://huggingface.co/${MODEL}/resolve/main
ENV PRICETRAIL_MODELS=/models
ADD --chown=65532 --checksum=sha256:6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e \
    ${SOURCE}/config.json /models/${MODEL}/config.json
ADD --chown=65532 --checksum=sha256:4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23 \
    ${SOURCE}/1_Pooling/config.json /models/${MODEL}/1_Pooling/config.json
ADD --chown=65532 --checksum=sha256:2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8 \
    ${SOURCE}/tokenizer.json /models/${MODEL}/tokenizer.json
ADD --chown=65532 --checksum=sha256:eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b \
    ${SOURCE}/model.safetensors /models/${MODEL}/model.safetensors
