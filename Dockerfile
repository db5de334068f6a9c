ARG BUILD_BASE=golang:1.26-alpine
ARG BASE=alpine:3.22

FROM --platform=$BUILDPLATFORM $BUILD_BASE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w" -o /minikafka ./cmd/minikafka

FROM $BASE
# Testcontainers' start script needs bash. The user has the id that it has in apache/kafka, so volumes carry over.
RUN apk add --no-cache bash \
    && adduser -D -u 1000 appuser \
    && install -d -o appuser -g root -m 775 /var/lib/kafka/data /bitnami /bitnami/kafka /etc/confluent/docker
COPY --from=build /minikafka /usr/local/bin/minikafka
COPY --chmod=755 docker/run /etc/kafka/docker/run
# Testcontainers for Go, Python and Node start Confluent's images through these, and edit them first.
COPY --chmod=775 --chown=1000:0 docker/confluent/ /etc/confluent/docker/
COPY --chmod=755 docker/bin/ /usr/local/bin/
USER 1000
WORKDIR /var/lib/kafka/data
VOLUME /var/lib/kafka/data
EXPOSE 9092 8092
# Not an ENTRYPOINT, which would swallow the shell command that Testcontainers gives.
CMD ["/etc/kafka/docker/run"]
