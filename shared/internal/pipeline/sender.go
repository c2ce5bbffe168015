package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fifobot/fifobot/shared/internal/control"
	"github.com/fifobot/fifobot/shared/internal/core"
	"github.com/fifobot/fifobot/shared/internal/doc"
	"github.com/fifobot/fifobot/shared/internal/record"
	"github.com/fifobot/fifobot/shared/internal/telemetry"
	"github.com/fifobot/fifobot/shared/internal/wire"
)

// Sender delivers the replies that the worker committed.
type Sender struct{ *Courier }

// delivery is the sender's work on one hand-out of one message.
type delivery struct {
	*Sender
	step    *telemetry.Step
	message core.Incoming
	letter  *wire.Letter
	out     wire.Outbound

	trip   *Trip
	record *record.Doc
	// outcome is that of the last reply to end.
	outcome string
	detours Detours
}

var errNoRecord = errors.New("the replies are no longer in the table: they expired, or the table was replaced")

// Handle is the outbound queue's consume.Handler.
func (s *Sender) Handle(ctx context.Context, m core.Incoming) error {
	ctx, step := s.Telemetry.Start(ctx, "sender", m.Trace)
	d := &delivery{Sender: s, step: step, message: m, outcome: duplicate}
	end, err := d.do(ctx)
	if doc.Unreadable(err) || errors.Is(err, wire.ErrDamaged) || errors.Is(err, errNoRecord) {
		end = ending{dead, s.Cause(err)}
		err = d.bury(ctx, record.Tries{Cause: end.cause})
	}
	return finish(step, end, err)
}

func (d *delivery) do(ctx context.Context) (_ ending, err error) {
	var body string
	body, d.letter = wire.Open(d.message.Body)
	if d.out, err = wire.DecodeOutbound(body); err != nil {
		if d.Control.Paused(ctx, control.Sender) {
			return ending{}, &core.Later{Wait: 5 * time.Second, Err: errSenderPaused}
		}
		return ending{}, err
	}
	d.step.About(d.out.Correlation, d.out.Chat)
	if d.out.Preview != nil {
		return ending{outcome: d.preview(ctx)}, nil
	}
	if d.message.Receives == 1 {
		d.step.Add(telemetry.OutboundWait, "", d.since(d.message.Sent))
	}
	// The record is read before each call, so a sender that stalled between two
	// calls learns what another has sent meanwhile.
	for d.record == nil || len(d.record.Value.Ops) > 0 {
		if err := d.load(ctx); err != nil {
			return ending{}, err
		}
		if len(d.record.Value.Ops) == 0 {
			break
		}
		if err := d.next(ctx); err != nil {
			return ending{}, err
		}
	}
	r := &d.record.Value
	if len(r.Failed) == 0 || r.Sending.Dead {
		return ending{outcome: d.outcome}, nil
	}
	if err := d.bury(ctx, r.Sending); err != nil {
		return ending{}, err
	}
	r.Sending.Dead = true
	return ending{dead, r.Sending.Cause}, d.save(ctx, d.record)
}

func (d *delivery) load(ctx context.Context) (err error) {
	if d.trip, err = d.Prepare(ctx, d.out.Chat, d.out.Record); err != nil {
		return err
	}
	if d.record, err = doc.Decode[record.Record](d.trip.Items[0], d.Clock.Now()); err != nil {
		return err
	}
	if !d.record.Found {
		return errNoRecord
	}
	r := &d.record.Value
	if revive(&r.Sending, d.letter) {
		r.Ops, r.Failed, r.Attempts = slices.Concat(r.Failed, r.Ops), nil, 0
	}
	if r.Draft != (core.Key{}) {
		// Every preview was ahead of this message, and later ones are dropped.
		draft, err := doc.Get[record.Record](ctx, d.Table(), r.Draft)
		if err != nil {
			return fmt.Errorf("reading the draft: %w", err)
		}
		r.Sent, r.Draft = draft.Value.Sent, core.Key{}
	}
	return nil
}

func (d *delivery) bury(ctx context.Context, tries record.Tries) error {
	l := wire.NewLetter(d.Backend.Outbound.Name, d.message, tries.Cause, d.Clock.Now())
	l.Attempts = tries.Attempts
	if d.out.Correlation != "" {
		l.Platform, l.Correlation, l.Record = d.out.Chat.Platform, d.out.Correlation, d.out.Record
	}
	return d.Bury(ctx, d.step, d.Backend.Outbound, l)
}

// answered times the first thing that the user sees in answer to an event.
func (d *delivery) answered() {
	if d.out.Since != 0 && d.letter == nil {
		d.step.Add(telemetry.Latency, "", d.since(time.UnixMilli(d.out.Since)))
	}
}
