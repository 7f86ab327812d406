# A server, two workers and PostgreSQL. See docs/tasks/deploying.md.
x-prequel: &prequel
  build: .
  restart: unless-stopped
  environment:
    PREQUEL_DATABASE: postgres://prequel@database/prequel?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
  depends_on:
    database:
      condition: service_healthy

services:
  server:
    <<: *prequel
    command: [serve, --no-jobs]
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
