# Set POSTGRES_PASSWORD (letters and digits), SITEWELL_SECRET_KEY and SITEWELL_API_KEY, then: docker compose up
x-sitewell: &sitewell
  build: .
  environment:
    SITEWELL_DATABASE_URL: postgresql://sitewell:${POSTGRES_PASSWORD:?}@database/sitewell
    SITEWELL_SECRET_KEY: ${SITEWELL_SECRET_KEY:?}
    SITEWELL_API_KEY: ${SITEWELL_API_KEY:?}
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 30s
  # Pages that need the browser fail until its sandbox may make user namespaces. Give a seccomp profile that
  # allows them, such as the one in Playwright's Docker guide:
  # security_opt: ["seccomp=./seccomp_profile.json"]

services:
  server:
    <<: *sitewell
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]

  worker:
    <<: *sitewell
    command: [worker]
    deploy:
      replicas: 2

  database:
    image: pgvector/pgvector:pg17-trixie
    environment:
      POSTGRES_USER: sitewell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, sitewell]
      interval: 5s
    restart: unless-stopped

volumes:
  database:
