# One service in place of Kafka, a schema registry and a UI. No container engine has run this file, but CI
# runs its variables and its health check in the image.
#
#   export MINIKAFKA_HTTP_TOKEN=$(openssl rand -hex 16)
#   docker compose -f docker/compose-all.yaml up --wait
#   docker compose -f docker/compose-all.yaml logs | grep page=     # the address that signs a browser in
#
#              From the host            From other services
#   Kafka      localhost:9092           kafka:19092
#   Registry   http://localhost:8081    http://schema-registry:8081
#   Page       http://localhost:8092
services:
  kafka:
    build: ..
    ports:
      - "127.0.0.1:9092:9092"
      - "127.0.0.1:8081:8081"
      - "127.0.0.1:8092:8092"
    networks:
      default:
        aliases: [schema-registry]
    environment:
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9092,DOCKER://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,DOCKER:PLAINTEXT
      KAFKA_MINIKAFKA_SCHEMA_REGISTRY_ENABLE: "true"
      KAFKA_MINIKAFKA_SCHEMA_REGISTRY_LISTENER: 0.0.0.0:8081
      MINIKAFKA_HTTP_TOKEN: ${MINIKAFKA_HTTP_TOKEN:?the page can read and delete everything, so choose a token}
    volumes:
      - data:/var/lib/kafka/data
    healthcheck:
      test: [CMD, minikafka, wait, --timeout, 2s]
      interval: 2s
      timeout: 5s
      retries: 15

volumes:
  data:
