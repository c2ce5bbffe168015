package bot_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/fifobot/fifobot/shared/bot"
	"github.com/fifobot/fifobot/shared/bottest"
)

func counting(vars ...*bot.Var[int]) *bot.Bot {
	b := bot.New()
	b.Text(replying(func(e *bot.Event) string {
		var counts []int
		for _, v := range vars {
			v.Set(e, v.Get(e)+1)
			counts = append(counts, v.Get(e))
		}
		return fmt.Sprint(counts)
	}))
	return b
}

func TestEachScopeHasItsOwnValue(t *testing.T) {
	b := counting(bot.State[int]("n"), bot.State[int]("n", bot.PerThread()), bot.State[int]("n", bot.PerUser()), bot.State[int]("n", bot.PerSpace()))
	w := bottest.New(t, b, bottest.On(bot.Slack))
	w.Group("team", "ann").Thread("a").Send("@bot x").Expect("[1 1 1 1]")
	w.Group("team", "bob").Thread("a").Send("@bot x").Expect("[2 2 1 2]")
	w.Group("team", "ann").Thread("b").Send("@bot x").Expect("[3 1 2 3]")
	w.Private("ann").Send("x").Expect("[1 1 3 4]")

	w = bottest.New(t, b) // Telegram has no spaces
	w.Private("ann").Send("x").Expect("[1 1 1 1]").Send("x").Expect("[2 2 2 2]")
	w.Group("team", "ann").Send("@bot x").Expect("[1 1 3 1]")
}

func TestAnEventNamesItsSpace(t *testing.T) {
	b := bot.New()
	b.Text(replying(func(e *bot.Event) string { return fmt.Sprint(e.Space == e.Chat.Account) }))
	bottest.New(t, b, bottest.On(bot.Slack)).Private("ann").Send("x").Expect("true")
}

func TestAValueExpiresAfterItsLastChange(t *testing.T) {
	w := bottest.New(t, counting(bot.State[int]("brief", bot.Expires(time.Hour)), bot.State[int]("lasting")))
	ann := w.Private("ann").Send("x").Expect("[1 1]")
	for _, step := range []struct {
		wait time.Duration
		want string
	}{{59 * time.Minute, "[2 2]"}, {59 * time.Minute, "[3 3]"}, {61 * time.Minute, "[1 4]"}, {400 * 24 * time.Hour, "[1 5]"}} {
		w.Advance(step.wait)
		ann.Send("x").Expect(step.want)
	}
}

// keeping returns a bot that shows a state, sets it to value on "set", and clears it on "clear".
func keeping[T any](value T, options ...bot.StateOption) *bot.Bot {
	v := bot.State[T]("cart", options...)
	b := bot.New()
	b.Use(func(next bot.Handler) bot.Handler { // must not turn a failed read into a success
		return func(ctx context.Context, e *bot.Event) error {
			defer func() { _ = recover() }()
			return next(ctx, e)
		}
	})
	b.Text(replying(func(e *bot.Event) string {
		switch e.Text {
		case "set":
			v.Set(e, value)
		case "clear":
			v.Clear(e)
		}
		return fmt.Sprint(v.Lookup(e))
	}))
	return b
}

type (
	cartV1 struct{ Items int }
	cartV2 struct{ Lines []int }
)

var toV2 = bot.Migrate(func(old cartV1) (cartV2, error) { return cartV2{[]int{old.Items}}, nil })

func TestStateMigratesStepByStepAndSurvivesARollback(t *testing.T) {
	v0 := keeping(3)
	v2 := keeping(cartV2{[]int{9}}, bot.Migrate(func(n int) (cartV1, error) { return cartV1{n}, nil }), toV2)
	w := bottest.New(t, v0)
	ann := w.Private("ann").Send("set").Expect("3 true")
	w.Restart(v2)
	ann.Send("show").Expect("{[3]} true")
	w.Restart(v0) // only read, so still the old shape
	ann.Send("show").Expect("3 true")
	w.Restart(v2)
	ann.Send("set").Expect("{[9]} true")

	w.Restart(v0)
	ann.Send("set").Expect(sorry)
	oneLetter(t, w, "newer release")
	w.Private("bob").Send("set").Expect("3 true")
	w.Restart(v2)
	ann.Send("show").Expect("{[9]} true")
	w.Replay()
	ann.Expect("{[9]} true")
}

func TestStateThatDoesNotFitIsNeverTakenForEmpty(t *testing.T) {
	for name, next := range map[string]*bot.Bot{
		"another type":        keeping("text"),
		"another field type":  keeping(struct{ Items string }{}),
		"other fields":        keeping(cartV2{}),
		"other fields, by *":  keeping(&cartV2{}),
		"a failing migration": keeping(0, bot.Migrate(func(cartV1) (int, error) { return 0, errors.New("no") })),
	} {
		t.Run(name, func(t *testing.T) {
			w := bottest.New(t, keeping(cartV1{3}))
			ann := w.Private("ann").Send("set").Expect("{3} true")
			w.Restart(next)
			ann.Send("set").Expect(sorry)
			oneLetter(t, w, `the state "cart"`)
			w.Restart(keeping(cartV1{}))
			ann.Send("show").Expect("{3} true")
			w.Restart(next)
			ann.Send("clear").ExpectContaining("false")
		})
	}
}

func TestFieldsMayComeAndGoWithoutAMigration(t *testing.T) {
	w := bottest.New(t, keeping(struct{ Items, Gone int }{0, 1}))
	ann := w.Private("ann").Send("set").Expect("{0 1} true")
	w.Restart(keeping(struct{ Items, Added int }{}))
	ann.Send("show").Expect("{0 0} true")
}
