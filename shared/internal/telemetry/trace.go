package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/fifobot/fifobot/shared/internal/core"
	"github.com/fifobot/fifobot/shared/internal/xray"
)

const scope = "github.com/fifobot/fifobot"

func (t *Telemetry) startTracing() {
	options := []sdktrace.TracerProviderOption{sdktrace.WithIDGenerator(xray.IDs{})}
	if t.opts.Exporter == nil {
		options = append(options, sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.NeverSample())))
	} else {
		options = append(options, sdktrace.WithBatcher(t.opts.Exporter))
	}
	t.provider = sdktrace.NewTracerProvider(options...)
	t.tracer = t.provider.Tracer(scope)
}

func (t *Telemetry) startStage(ctx context.Context, stage, parent string) (context.Context, trace.Span) {
	if sc := xray.Parse(parent); sc.HasTraceID() {
		ctx = trace.ContextWithRemoteSpanContext(ctx, sc)
	}
	return t.tracer.Start(ctx, stage, trace.WithSpanKind(trace.SpanKindServer))
}

// Call begins the span of a platform call, and returns the function that ends
// it. The span has the endpoint's name and never the URL, which holds tokens.
func (t *Telemetry) Call(ctx context.Context, platform string) (context.Context, func(core.Result)) {
	ctx, span := t.tracer.Start(ctx, platform, trace.WithSpanKind(trace.SpanKindClient))
	return ctx, func(r core.Result) {
		if span.IsRecording() {
			span.SetAttributes(attribute.String("endpoint", r.Endpoint), attribute.Bool("throttled", r.Outcome == core.Throttled))
			if r.Err != nil {
				span.SetStatus(codes.Error, r.Err.Error())
			}
		}
		span.End()
	}
}

// Header returns the X-Ray header that continues the trace of ctx in a queue.
func Header(ctx context.Context) string { return xray.Header(ctx) }
