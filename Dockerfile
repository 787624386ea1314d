FROM python:3.12-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.13.15
WORKDIR /source
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY src src
ENV UV_PROJECT_ENVIRONMENT=/opt/sitewell
RUN uv sync --frozen --no-dev --no-editable --compile-bytecode

FROM python:3.12-slim-bookworm
# Debian keeps only its newest Chromium, so a pinned version would soon not install.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 sitewell \
    && install -d -o sitewell /data
COPY --from=build /opt/sitewell /opt/sitewell
ENV PATH="/opt/sitewell/bin:$PATH" SITEWELL_DATA=/data
USER 10001
EXPOSE 8000
ENTRYPOINT ["tini", "--", "sitewell"]
CMD ["serve", "--host", "0.0.0.0"]
