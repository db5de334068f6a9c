# docker compose -f docker/compose.yaml up --wait
# The host reaches the broker at localhost:9092, and other services at kafka:19092.
services:
  kafka:
    build: ..
    ports:
      - "127.0.0.1:9092:9092"
    environment:
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9092,DOCKER://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,DOCKER:PLAINTEXT
    volumes:
      - data:/var/lib/kafka/data
    healthcheck:
      test: [CMD, minikafka, wait, --timeout, 2s]
      interval: 2s
      timeout: 5s
      retries: 15

volumes:
  data:
