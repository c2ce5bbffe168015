package bottest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/fifobot/fifobot/shared/bot"
	"github.com/fifobot/fifobot/shared/bottest"
)

var orders = bot.State[int]("orders")

func newCafe() *bot.Bot {
	b := bot.New()
	b.Command("order", "Order a drink", func(_ context.Context, e *bot.Event) error {
		e.Reply("What will it be?", bot.Buttons(
			bot.Button{Label: "Tea", Data: "drink:tea"},
			bot.Button{Label: "Coffee", Data: "drink:coffee"},
		))
		return nil
	})
	b.Button("drink:{name}", func(_ context.Context, e *bot.Event) error {
		if e.Setting("KITCHEN") == "closed" {
			return errors.New("the kitchen is closed")
		}
		orders.Set(e, orders.Get(e)+1)
		e.Reply(fmt.Sprintf("Order %d: %s", orders.Get(e), e.Param("name")))
		return nil
	})
	b.Apology("Sorry!")
	return b
}

func TestOrder(t *testing.T) {
	bottest.Each(t, newCafe, func(_ *testing.T, w *bottest.World) {
		ann := w.Private("ann")
		ann.Send("/order").Expect("What will it be?")
		ann.Click("Tea").Expect("Order 1: tea")

		w.Redeliver()
		ann.Expect() // nothing is ordered twice

		w.Outage(10 * time.Minute)
		ann.Click("Coffee").Expect("Order 2: coffee")
	})
}

func TestReplayAfterAFix(t *testing.T) {
	w := bottest.New(t, newCafe(), bottest.On(bot.Slack), bottest.Setting("KITCHEN", "closed"))
	ann := w.Private("ann")
	ann.Send("/order").Click("Tea").Expect("What will it be?", "Sorry!")
	if dead := w.DeadLetters(); len(dead) != 1 || dead[0].Error != "the kitchen is closed" {
		t.Fatalf("dead letters: %+v", dead)
	}

	w.Restart(newCafe(), bottest.Setting("KITCHEN", "open"))
	w.Replay()
	ann.Expect("Order 1: tea")
}

func Example() {
	t := &recorder{} // in a test, the *testing.T
	defer t.finish()

	ann := bottest.New(t, newCafe()).Private("ann")
	for _, m := range ann.Send("/order").Click("Coffee").Replies() {
		fmt.Println(m.Text, len(m.Buttons))
	}
	// Output:
	// What will it be? 2
	// Order 1: coffee 0
}
