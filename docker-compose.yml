# Perdure on one machine. docs/jobs/deploy.md says how to make .env and deploy/agents.env.
name: perdure

x-perdure: &perdure
  build: .
  image: perdure:0.1.0
  init: true
  restart: unless-stopped
  # A worker needs up to 30 seconds to hand its tasks over.
  stop_grace_period: 40s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["./deploy/perdure.config.mjs:/home/node/perdure.config.mjs:ro"]
  depends_on:
    temporal: { condition: service_healthy }
    store: { condition: service_healthy }

x-environment: &environment
  TEMPORAL_ADDRESS: temporal:7233
  PERDURE_STORE: s3://perdure
  PERDURE_ENCRYPTION_KEY: ${PERDURE_ENCRYPTION_KEY:?is not set}
  PERDURE_CONSOLE_URL: ${PERDURE_CONSOLE_URL:-http://localhost:7373}
  AWS_ENDPOINT_URL: http://store:8333
  AWS_ACCESS_KEY_ID: perdure
  AWS_SECRET_ACCESS_KEY: ${STORE_PASSWORD:?is not set}

x-worker: &worker
  <<: *perdure
  environment: *environment
  # The models' keys and the secrets, which the console does not get.
  env_file: [deploy/agents.env]
  healthcheck: &worker-health
    test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 15s
    timeout: 10s
    start_period: 30s

services:
  console:
    <<: *perdure
    command: [serve, --no-worker, --host, 0.0.0.0, --port, "7373"]
    environment:
      <<: *environment
      PERDURE_TOKEN: ${PERDURE_TOKEN:?is not set}
    ports: ["127.0.0.1:7373:7373"]
    healthcheck:
      <<: *worker-health
      test: [CMD, node, -e, "fetch('http://127.0.0.1:7373/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]

  workflows:
    <<: *worker
    command: [worker, --role, workflows, --metrics-port, "9464", --metrics-host, 0.0.0.0]

  browsers:
    <<: *worker
    command: [worker, --role, browsers, --metrics-port, "9464", --metrics-host, 0.0.0.0]
    deploy: { replicas: 2 }

  temporal:
    image: temporalio/auto-setup:1.29.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${POSTGRES_PASSWORD:?is not set}
      BIND_ON_IP: 0.0.0.0
      TEMPORAL_ADDRESS: 127.0.0.1:7233
      DEFAULT_NAMESPACE_RETENTION: 720h
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/config/dynamicconfig/perdure.yaml
    volumes: ["./deploy/temporal.yaml:/etc/temporal/config/dynamicconfig/perdure.yaml:ro"]
    networks: [default, database]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace, default]
      interval: 10s
      timeout: 10s
      start_period: 2m

  postgres:
    image: postgres:16.10-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?is not set}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 5s
      start_period: 1m

  store:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only S3 asks for a password, so the server's other parts listen where no browser can reach them.
    # It counts free space in whole volumes and wants a dozen at once, which at the stock 30 GB each few disks have.
    command:
      [
        server,
        -dir=/data,
        -ip=127.0.0.1,
        -ip.bind=127.0.0.1,
        -s3,
        -s3.ip.bind=0.0.0.0,
        -s3.port.iceberg=0,
        -master.telemetry=false,
        -master.volumeSizeLimitMB=256,
        -volume.max=0,
      ]
    environment:
      AWS_ACCESS_KEY_ID: perdure
      AWS_SECRET_ACCESS_KEY: ${STORE_PASSWORD:?is not set}
    volumes: ["store:/data"]
    healthcheck:
      # It makes the bucket if there is none.
      test:
        - CMD-SHELL
        - |
          ask() { echo "$$1" | weed shell -master=127.0.0.1:9333; }
          ask s3.bucket.list | grep -qw perdure || { ask "s3.bucket.create -name perdure"; false; }
      interval: 10s
      timeout: 10s
      start_period: 1m

networks:
  database: { internal: true }

volumes:
  postgres:
  store:
