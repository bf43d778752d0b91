# From the repository's root: docker build -f deploy/Dockerfile -t tidecast .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /tidecast ./cmd/tidecast

# The model, the page and the time zones are in the binary, so only trusted roots come with it.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /tidecast /usr/bin/tidecast
USER 65532:65532
WORKDIR /tmp
EXPOSE 9464
ENTRYPOINT ["/usr/bin/tidecast"]
CMD ["run", "--config", "/etc/tidecast/config.toml"]
