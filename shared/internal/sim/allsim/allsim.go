// Package allsim drives a bot in this process with any simulated platform, for
// the test kit and the playground.
package allsim

import (
	"context"
	"fmt"
	"net/http"
	"regexp"

	"github.com/fifobot/fifobot/shared/internal/core"
	"github.com/fifobot/fifobot/shared/internal/discord"
	"github.com/fifobot/fifobot/shared/internal/pipeline"
	"github.com/fifobot/fifobot/shared/internal/sim"
	"github.com/fifobot/fifobot/shared/internal/sim/discordsim"
	"github.com/fifobot/fifobot/shared/internal/sim/slacksim"
	"github.com/fifobot/fifobot/shared/internal/sim/telegramsim"
)

// New returns the named platform, or nil if there is none.
func New(name string, o sim.Options) sim.Platform {
	switch name {
	case core.Telegram:
		return telegramsim.New(o)
	case core.Slack:
		return slacksim.New(o)
	case core.Discord:
		return discordsim.New(o)
	}
	return nil
}

var typedFormat = regexp.MustCompile(`(?s)^(?:/([\w-]+)|@bot)(?:\s+(.*))?$`)

// Typed returns the act of typing line: a command if it starts with a slash, and
// a mention if it starts with "@bot".
func Typed(chat sim.Chat, user sim.User, line string) sim.Act {
	a := sim.Act{Chat: chat, User: user, Text: line}
	if match := typedFormat.FindStringSubmatch(line); match != nil {
		a.Command, a.Text = match[1], match[2]
		if a.Mention = a.Command == ""; !a.Mention {
			a.Kind = sim.Command
		}
	}
	return a
}

// Rejection returns the fault by which a platform refuses messages for good.
func Rejection(platform string) sim.Fault {
	status, body := http.StatusBadRequest, map[string]any{"ok": false}
	switch platform {
	case core.Telegram:
		body["error_code"], body["description"] = status, "Bad Request: not enough rights to send text messages to the chat"
	case core.Slack:
		status, body["error"] = http.StatusOK, "invalid_arguments"
	default:
		body = map[string]any{"code": 200000, "message": "Message was blocked by automatic moderation"}
	}
	return sim.Fault{Kind: sim.Custom, Response: sim.JSON(status, body)}
}

// Event returns what ingress will make of h, which is nil if it ignores it.
func Event(ctx context.Context, in *pipeline.Ingress, platform string, h *sim.Webhook) (*core.Event, error) {
	p, err := in.Platforms.Platform(ctx, platform)
	if err != nil {
		return nil, err
	}
	var receipt core.Receipt
	if adapter, ok := p.(*discord.Adapter); ok && h.Path == "" {
		receipt, err = adapter.ReceiveDispatch(discord.Dispatch{Type: "MESSAGE_CREATE", Payload: h.Body}, in.Manifest)
	} else {
		receipt, err = p.Receive(h.Sign(0), h.Body, in.Manifest)
	}
	return receipt.Event, err
}

// Deliver hands h to ingress as a signed webhook. A Discord message has none, and
// goes in as the gateway would put it.
func Deliver(ctx context.Context, in *pipeline.Ingress, platform string, h *sim.Webhook) error {
	if h.Path == "" {
		e, err := Event(ctx, in, platform, h)
		if e == nil {
			return err
		}
		return in.Accept(ctx, e)
	}
	resp, err := h.Deliver(ctx, in)
	if err == nil && resp.Status != http.StatusOK {
		err = fmt.Errorf("ingress answered %d: %s", resp.Status, resp.Body)
	}
	return err
}
