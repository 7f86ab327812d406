# A server, two workers and PostgreSQL. See docs/tasks/deploying.md.
x-prequel: &prequel
  build: .
  restart: unless-stopped
  stop_grace_period: 20s # A message that is under way may take 15 s.
  environment: &environment
    PREQUEL_DATABASE: postgres://prequel@database/prequel?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    # Each of these is passed on if the shell or .env sets it.
    PREQUEL_TOKEN:
    PREQUEL_PUBLIC_URL:
    PREQUEL_ALLOW_ORIGIN:
    PREQUEL_ALLOW_SOURCE:
    PREQUEL_ALLOW_WEBHOOK:
    PREQUEL_SMTP:
    PREQUEL_MAIL_FROM:
    PREQUEL_HEARTBEAT:
    PREQUEL_HEARTBEAT_EVERY:
    PREQUEL_THREADS:
    PREQUEL_MAX_MEMORY:
    PREQUEL_MAX_CORE_HOURS:
    PREQUEL_LEASE:
    PREQUEL_SHARE_AFTER:
    PREQUEL_LOG_LEVEL:
  depends_on:
    database:
      condition: service_healthy

services:
  server:
    <<: *prequel
    command: [serve, --no-jobs]
    environment:
      <<: *environment
      # Other containers, such as Prometheus, reach it as server:8080.
      PREQUEL_ALLOW_HOST: server${PREQUEL_ALLOW_HOST:+,${PREQUEL_ALLOW_HOST}}
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *prequel
    command: [worker]
    healthcheck:
      disable: true
    deploy:
      replicas: 2

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: prequel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, "127.0.0.1", --username, prequel]
      interval: 2s
      retries: 30

volumes:
  database:
