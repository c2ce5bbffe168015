package telemetry

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/fifobot/fifobot/shared/internal/settings"
	"github.com/fifobot/fifobot/shared/internal/xray"
)

// Open completes o from the settings and makes the result the telemetry of the
// whole process, so that the author's own spans and log calls pass through it.
// A bad log level is reported to r; a bad exporter only costs the traces.
func Open(r *settings.Reader, o Options) *Telemetry {
	o.Stack = cmp.Or(o.Stack, r.String("FIFOBOT_STACK"), "local")
	if level := r.String("FIFOBOT_LOG_LEVEL"); level != "" && o.Level.UnmarshalText([]byte(level)) != nil {
		r.Fail("FIFOBOT_LOG_LEVEL", "is no level: set it to debug, info, warn or error")
	}
	headers := otlpHeaders(r)
	var err error
	o.Exporter, err = openExporter(r, o.Stack, headers)
	t := New(o)
	for _, value := range headers {
		t.AddSecrets(value)
	}
	if err != nil {
		t.log.Warn("traces are off", "error", err)
	}
	otel.SetTracerProvider(t.provider)
	otel.SetErrorHandler(otel.ErrorHandlerFunc(t.exportFailed))
	slog.SetDefault(t.log)
	return t
}

// otlp returns a setting that OpenTelemetry lets be given for traces alone.
func otlp(r *settings.Reader, name string) string {
	return cmp.Or(r.String("OTEL_EXPORTER_OTLP_TRACES_"+name), r.String("OTEL_EXPORTER_OTLP_"+name))
}

func otlpHeaders(r *settings.Reader) map[string]string {
	headers := map[string]string{}
	for pair := range strings.SplitSeq(otlp(r, "HEADERS"), ",") {
		name, escaped, found := strings.Cut(pair, "=")
		if value, err := url.PathUnescape(escaped); found && err == nil {
			headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return headers
}

// openExporter prefers OTLP, because Lambda always names its X-Ray daemon.
func openExporter(r *settings.Reader, stack string, headers map[string]string) (sdktrace.SpanExporter, error) {
	switch {
	case strings.EqualFold(r.String("OTEL_SDK_DISABLED"), "true") || r.String("OTEL_TRACES_EXPORTER") == "none":
		return nil, nil
	case otlp(r, "ENDPOINT") != "":
		return openOTLP(r, headers)
	case os.Getenv("AWS_XRAY_DAEMON_ADDRESS") == "":
		return nil, nil
	}
	exporter, err := xray.NewExporter(stack)
	if err != nil {
		return nil, err
	}
	return exporter, nil
}

func openOTLP(r *settings.Reader, headers map[string]string) (sdktrace.SpanExporter, error) {
	if otlp(r, "PROTOCOL") == "grpc" {
		return nil, errors.New("OTEL_EXPORTER_OTLP_PROTOCOL is grpc: unset it, and use the collector's HTTP port")
	}
	address := cmp.Or(r.String("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), strings.TrimRight(otlp(r, "ENDPOINT"), "/")+"/v1/traces")
	if u, err := url.Parse(address); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT is not an address: start it with http:// or https://")
	}
	exporter, err := otlptracehttp.New(context.Background(), otlptracehttp.WithEndpointURL(address),
		otlptracehttp.WithHeaders(headers), otlptracehttp.WithRetry(otlptracehttp.RetryConfig{}))
	if err != nil {
		return nil, err
	}
	return exporter, nil
}
