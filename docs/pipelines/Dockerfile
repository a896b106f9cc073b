# From the repository's root:
#   docker build -f docs/pipelines/Dockerfile --build-arg VERSION=v1.0.0 -t driftgate .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/driftgate ./cmd/driftgate

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/driftgate /src/LICENSE /
# A number, as Kubernetes cannot verify runAsNonRoot from a name.
USER 65532:65532
WORKDIR /config
ENTRYPOINT ["/driftgate"]
CMD ["check"]
