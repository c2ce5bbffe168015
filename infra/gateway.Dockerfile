# The gateway's image. Build it from the project's root; see docs/gateway.md.
# Go cross-compiles and the last stage runs nothing, so no emulator is needed.
FROM --platform=$BUILDPLATFORM public.ecr.aws/docker/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -buildvcs=false -ldflags="-s -w" -o /fifobot ./cmd/fifobot

# Alpine brings the root certificates, and wget for the health check.
FROM public.ecr.aws/docker/library/alpine:3
COPY --from=build /fifobot /usr/local/bin/fifobot
USER 65534:65534
ENTRYPOINT ["fifobot"]
CMD ["gateway", "--addr", "127.0.0.1:8081", "--log-format", "json"]
