# The fleet: an API, workers, PostgreSQL and Redis. Settings and secrets go in .env; see docs/operations.md.
name: broks-forge

x-forge: &forge
  build: .
  init: true
  restart: unless-stopped
  # Forge gives up on an orderly stop after 20 seconds.
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  networks: [default, storage]
  extra_hosts: ['host.docker.internal:host-gateway']
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  logging: &logging
    driver: local
  volumes:
    # A private CA, if NODE_EXTRA_CA_CERTS names its file on this machine.
    - type: bind
      source: ${NODE_EXTRA_CA_CERTS:-/dev/null}
      target: /etc/broks-forge/ca.pem
      read_only: true
  environment:
    FORGE_DATABASE_URL: postgresql://forge@postgres:5432/forge
    FORGE_DATABASE_PASSWORD: &database-password ${FORGE_DATABASE_PASSWORD:?put one in .env, from openssl rand -base64 32}
    FORGE_REDIS_URL: redis://redis:6379
    FORGE_JWT_SECRET: ${FORGE_JWT_SECRET:?put one in .env, from openssl rand -base64 32}
    FORGE_ENCRYPTION_KEY: ${FORGE_ENCRYPTION_KEY:?put one in .env, from openssl rand -base64 32}
    FORGE_PUBLIC_URL: ${FORGE_PUBLIC_URL:-http://127.0.0.1:${FORGE_PORT:-4000}}
    NODE_EXTRA_CA_CERTS: ${NODE_EXTRA_CA_CERTS:+/etc/broks-forge/ca.pem}
    # These are passed on if they are set.
    FORGE_ALLOW_TARGETS:
    FORGE_CORS_ORIGINS:
    FORGE_LOG_LEVEL:
    FORGE_MAIL_FROM:
    FORGE_NO_PROXY:
    FORGE_OPEN_SIGN_UP:
    FORGE_OTLP_ENDPOINT:
    FORGE_PREVIOUS_ENCRYPTION_KEYS:
    FORGE_PROXY_URL:
    FORGE_SMTP_URL:
    FORGE_THRESHOLDS:
    FORGE_TRUSTED_PROXIES:
    OTEL_EXPORTER_OTLP_HEADERS:

services:
  api:
    <<: *forge
    command: [serve, --host, 0.0.0.0, --port, '4000', --no-worker]
    ports: ['${FORGE_HOST:-127.0.0.1}:${FORGE_PORT:-4000}:4000']

  worker:
    <<: *forge
    command: [worker]
    deploy:
      replicas: ${FORGE_WORKERS:-2}

  postgres:
    image: postgres:17-bookworm
    # Ten Forge processes fit in these connections. Failed statements are not logged, since they hold users' data.
    command: [postgres, -c, max_connections=300, -c, max_wal_size=2GB, -c, log_min_error_statement=panic]
    restart: unless-stopped
    stop_grace_period: 60s
    shm_size: 256mb
    networks: [storage]
    logging: *logging
    environment:
      POSTGRES_USER: forge
      POSTGRES_DB: forge
      POSTGRES_PASSWORD: *database-password
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      # Over TCP, because the server that creates the database listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, forge]
      interval: 3s
      start_period: 120s

  redis:
    image: redis:7-bookworm
    # Nothing is saved, because workers fill the queue again from PostgreSQL.
    command: [redis-server, --save, '', --maxmemory-policy, noeviction]
    restart: unless-stopped
    networks: [storage]
    logging: *logging
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s

networks:
  storage:
    internal: true

volumes:
  postgres:
