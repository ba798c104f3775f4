# A city on one machine. docs/deployment.md says how to fill in .env: nothing here has a default
# password.
name: parkstill

x-server: &server
  build: {context: ., dockerfile: deploy/server.Dockerfile}
  image: parkstill-server
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data"]
  environment: &environment
    PARKSTILL_DATABASE_URL: postgresql://parkstill:${POSTGRES_PASSWORD:?set it in .env}@postgres/parkstill
    PARKSTILL_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis/0
    PARKSTILL_WEBHOOK_URL: ${PARKSTILL_WEBHOOK_URL:-}
    PARKSTILL_WEBHOOK_SECRET: ${PARKSTILL_WEBHOOK_SECRET:-}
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
    restart: "no"
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *server
    command: [serve, --processes=2, --no-jobs]
    environment:
      <<: *environment
      PARKSTILL_ADMIN_TOKEN: ${PARKSTILL_ADMIN_TOKEN:?set it in .env}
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

  labeller:
    <<: *server
    command: [worker, --queue=labelling, --concurrency=1]

  trainer:
    <<: *server
    command: [worker, --queue=training, --concurrency=1]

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
    depends_on:
      api: {condition: service_healthy}

volumes: {data: {}, postgres: {}, caddy: {}, agent: {}}
