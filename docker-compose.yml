# A city on one machine. docs/deployment.md says how to fill in .env: nothing here has a default
# password.
name: parkstill

# A variable with no value is passed on from .env if it is set there. Naming each, in place of
# `env_file`, gives a secret only to the services that use it.
x-settings: &settings
  PARKSTILL_DATABASE_URL: ${PARKSTILL_DATABASE_URL:-postgresql://parkstill:${POSTGRES_PASSWORD:?set it in .env}@postgres/parkstill}
  PARKSTILL_CACHE_DIR: ${PARKSTILL_CACHE_DIR:-/data/cache}
  PARKSTILL_TEACHER:
  PARKSTILL_BACKBONE_DIR:
  PARKSTILL_STUDENT:
  PARKSTILL_UNTRAINED_STUDENT:
  PARKSTILL_QUIET_SECONDS:
  PARKSTILL_MAX_BACKLOG:
  PARKSTILL_MIN_FREE_MB:
  PARKSTILL_REQUESTS_PER_MINUTE:
  PARKSTILL_FRAME_DAYS_AFTER_LIVE:
  PARKSTILL_FRAME_DAYS:
  PARKSTILL_CROP_DAYS:
  PARKSTILL_REPORT_DAYS:
  PARKSTILL_STAY_DAYS:
  PARKSTILL_AUDIT_DAYS:
  PARKSTILL_CITY_NAME:
  PARKSTILL_PUBLIC_URL:
  PARKSTILL_TILE_URL:
  PARKSTILL_TILE_CREDIT:
  PARKSTILL_LEASE_SECONDS:
  PARKSTILL_LOG_FORMAT:

x-broker: &broker
  PARKSTILL_BROKER_URL: ${PARKSTILL_BROKER_URL:-redis://:${REDIS_PASSWORD:?set it in .env}@redis/0}

x-store: &store
  PARKSTILL_STORAGE_URL:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_DEFAULT_REGION:
  AWS_REGION:
  AWS_ENDPOINT_URL:
  AWS_CA_BUNDLE:

x-server: &server
  build: {context: ., dockerfile: deploy/server.Dockerfile}
  image: parkstill-server
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data"]
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, parkstill, check]
    interval: 60s
    timeout: 30s
  logging:
    driver: local

services:
  migrate:
    <<: *server
    command: [migrate]
    environment: *settings
    restart: "no"
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *server
    command: [serve, "--processes=${PARKSTILL_PROCESSES:-2}", --no-jobs]
    environment:
      <<: [*settings, *broker, *store]
      PARKSTILL_ADMIN_TOKEN: ${PARKSTILL_ADMIN_TOKEN:?set it in .env}
      PARKSTILL_ALERT_CHANNELS:  # To list them, and to send a test.
      PARKSTILL_OIDC_ISSUER:
      PARKSTILL_OIDC_CLIENT_ID:
      PARKSTILL_OIDC_CLIENT_SECRET:
      PARKSTILL_OIDC_GROUPS:
      PARKSTILL_OIDC_GROUPS_CLAIM:
      PARKSTILL_OIDC_SCOPES:
      # Only Caddy reaches this port from outside, so the address and scheme it adds are believed.
      FORWARDED_ALLOW_IPS: "*"
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8000/readyz")
      interval: 10s
      start_period: 30s

  scheduler:
    <<: *server
    command: [scheduler]
    environment:
      <<: [*settings, *broker]

  labeller:
    <<: *server
    command: [worker, --queue=labelling, "--concurrency=${PARKSTILL_CONCURRENCY:-1}"]
    environment:
      <<: [*settings, *broker, *store]
      # Upkeep, which sends the alerts, runs in this queue.
      PARKSTILL_WEBHOOK_URL:
      PARKSTILL_WEBHOOK_SECRET:
      PARKSTILL_ALERT_CHANNELS:

  trainer:
    <<: *server
    command: [worker, --queue=training, "--concurrency=${PARKSTILL_CONCURRENCY:-1}"]
    environment:
      <<: [*settings, *broker, *store]

  postgres:
    # A later major version would refuse the volume that this one wrote.
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: parkstill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=parkstill]
      interval: 5s

  redis:
    image: redis:7.2  # The last line under the BSD licence.
    restart: unless-stopped
    # It holds nothing that the scheduler does not put back.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  caddy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      PARKSTILL_DOMAIN: ${PARKSTILL_DOMAIN:?set it in .env}
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro", "caddy:/data"]
    depends_on:
      api: {condition: service_healthy}
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 10s

  # For a camera on this machine's network: docker compose --profile agent up -d
  agent:
    profiles: [agent]
    build: {context: ., dockerfile: deploy/edge.Dockerfile}
    image: parkstill-edge
    command: [run]
    restart: unless-stopped
    cap_drop: [ALL]
    volumes: ["agent:/data"]
    environment:
      PARKSTILL_SERVER: http://api:8000
      PARKSTILL_CAMERA: ${AGENT_CAMERA:-}
      PARKSTILL_TOKEN: ${AGENT_TOKEN:-}
      PARKSTILL_SOURCE: ${AGENT_SOURCE:-}
      PARKSTILL_SOURCE_PASSWORD:
      PARKSTILL_SOURCE_TIMEOUT:
      PARKSTILL_FROZEN_AFTER:
      PARKSTILL_VERIFY_SOURCE:
      PARKSTILL_STREAM_OPTIONS:
      PARKSTILL_LAYOUT:
      PARKSTILL_MODEL:
      PARKSTILL_INTERVAL:
      PARKSTILL_UPLOAD_INTERVAL:
      PARKSTILL_POLL:
      PARKSTILL_ONCE:
      PARKSTILL_REPLAY:
      PARKSTILL_OUTBOX_MB:
      PARKSTILL_MQTT:
      PARKSTILL_MQTT_DISCOVERY_PREFIX:
    depends_on:
      api: {condition: service_healthy}

volumes: {data: {}, postgres: {}, caddy: {}, agent: {}}
