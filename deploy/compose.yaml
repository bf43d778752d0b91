# One Apache Kafka broker and one daemon, reachable from this machine alone:
#   export TIDECAST_HTTP_TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up --build
# Then `tidecast feed FILE` and open http://localhost:9464, with the token as the password.
name: tidecast

services:
  kafka:
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      # Healthy means that the input topic exists.
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --create --if-not-exists --topic readings --partitions 4
      start_period: 1m
      start_interval: 3s
      interval: 5m

  tidecast:
    build: {context: .., dockerfile: deploy/Dockerfile}
    depends_on:
      kafka: {condition: service_healthy}
    ports: ["127.0.0.1:9464:9464"]
    volumes: ["../config.toml:/etc/tidecast/config.toml:ro"]
    environment:
      TIDECAST_KAFKA_BROKERS: kafka:19092
      TIDECAST_HTTP_LISTEN: 0.0.0.0:9464
      TIDECAST_HTTP_TOKEN: ${TIDECAST_HTTP_TOKEN:?set it to the output of openssl rand -hex 16}
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 1m

volumes:
  kafka:
