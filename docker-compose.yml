# `docker compose up` plays the synthetic demo. To replay an event, put it under ./events and set
# INGEST, and MARKET if it has books: INGEST="/events/2022-open --round 11" docker compose up
name: plyodds

x-service: &service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  environment: &environment
    PLYODDS_KAFKA: kafka:19092
    PLYODDS_REDIS: redis://redis:6379/0
    PLYODDS_HOST: 0.0.0.0
  volumes:
    - state:/var/lib/plyodds
    - ./events:/events:ro
  depends_on:
    kafka: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8400/healthz')"]
    interval: 15s
    timeout: 10s
    start_period: 60s

services:
  ingest:
    <<: *service
    command: service ingest --port 8400 ${INGEST:-}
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
      <<: *environment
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
    command: service market --port 8400 ${MARKET:-}
    ports: ["127.0.0.1:8405:8400"]
  dashboard:
    <<: *service
    command: service dashboard --port 8400
    ports: ["127.0.0.1:8406:8400"]

  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      CLUSTER_ID: cGx5b2Rkcy1jbHVzdGVyMQ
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
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 20s
      timeout: 20s
      start_period: 60s

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    command: redis-server --appendonly yes
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro"]

volumes:
  kafka:
  redis:
  state:
