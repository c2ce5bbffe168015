package bot_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fifobot/fifobot/shared/bot"
	"github.com/fifobot/fifobot/shared/bottest"
)

// talk has a user chat with b, and prints what the bot shows. A step is a message,
// a [Label] to click, an outside event, or another bot to deploy.
func talk(b *bot.Bot, steps ...any) {
	t := &exampleT{}
	w := bottest.New(t, b)
	defer func() { t.cleanup() }()
	ann := w.Private("ann")
	for _, step := range steps {
		switch step := step.(type) {
		case *bot.Bot:
			w.Restart(step)
		case outside:
			ann.Outside(step.name, step.data)
		case string:
			if label, ok := strings.CutPrefix(step, "["); ok {
				ann.Click(strings.TrimSuffix(label, "]"))
			} else {
				ann.Send(step)
			}
		}
		for _, m := range ann.Replies() {
			if m.Edited {
				m.Text = "(edited) " + m.Text
			}
			for _, button := range m.Buttons {
				m.Text += " [" + button.Label + "]"
			}
			fmt.Println(m.Text)
		}
	}
	for _, l := range w.DeadLetters() {
		fmt.Println("(dead letter)", l.Error)
	}
}

type outside struct {
	name string
	data any
}

// exampleT is what package bottest needs of a test. Any failure panics.
type exampleT struct {
	testing.TB
	cleanup func()
}

func (*exampleT) Helper()                        {}
func (*exampleT) Failed() bool                   { return false }
func (t *exampleT) Cleanup(f func())             { t.cleanup = f }
func (*exampleT) Fatalf(format string, a ...any) { panic(fmt.Sprintf(format, a...)) }
