# `docker compose up` plays the synthetic demo. For a real event, put its files under ./events:
#   EVENT=/events/olympiad-2026-open.toml docker compose up
#   EVENT="/events/2022-open --round 11" docker compose up
# Any PLYODDS_ setting can go in deploy/plyodds.env.

x-service: &service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  # The later file wins. A name under `environment` would win over both, even when blank.
  env_file: [deploy/defaults.env, deploy/plyodds.env]
  logging: &logging
    options: {max-size: 20m, max-file: "5"}
  volumes:
    - state:/var/lib/plyodds
    - ./events:/events:ro
  depends_on:
    topics: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8400/healthz')"]
    interval: 15s
    timeout: 10s
    start_period: 60s

services:
  topics:
    <<: *service
    command: topics
    restart: on-failure
    depends_on:
      kafka: {condition: service_healthy}
    healthcheck: {disable: true}
  ingest:
    <<: *service
    command: service ingest --port 8400 ${EVENT:-}
    ports: ["127.0.0.1:8401:8400"]
  engine:
    <<: *service
    command: service engine --port 8400
    # No port is published, so that `--scale engine=N` works.
  engine-gpu:
    <<: *service
    profiles: [gpu]
    build:
      context: .
      dockerfile: deploy/Dockerfile.gpu
    command: service engine --port 8400
    environment:
      PLYODDS_WORKER: lc0
      PLYODDS_DEVICE: cuda
      PLYODDS_NET: /events/${NET:-bt4.onnx}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
  pricer:
    <<: *service
    command: service pricer --port 8400
    ports: ["127.0.0.1:8403:8400"]
  simulator:
    <<: *service
    command: service simulator --port 8400
    ports: ["127.0.0.1:8404:8400"]
  market:
    <<: *service
    command: service market --port 8400 ${EVENT:-}
    ports: ["127.0.0.1:8405:8400"]
  dashboard:
    <<: *service
    command: service dashboard --port 8400
    ports: ["127.0.0.1:8400:8400"]

  kafka:
    image: apache/kafka:4.3.1
    logging: *logging
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      CLUSTER_ID: cGx5b2Rkcy1jbHVzdGVyMQ
      KAFKA_HEAP_OPTS: -Xmx512m
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:29093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LISTENERS: CONTROLLER://:29093,INTERNAL://:19092,HOST://:9092
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      # The port opens once the broker is ready. Kafka's own tools would start a JVM every time.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/kafka/19092"]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7.4.2-alpine
    user: redis
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:-}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-}
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes: ["./deploy/grafana:/etc/grafana/provisioning:ro", "grafana:/var/lib/grafana"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/plyodds.json
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  redis:
  state:
  prometheus:
  grafana:
