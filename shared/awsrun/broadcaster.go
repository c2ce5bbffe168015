package awsrun

import (
	"context"
	"time"

	"github.com/fifobot/fifobot/shared/bot"
)

// shift is a little over the minute between two invocations, so that a running
// broadcast has no gap.
const shift = 62 * time.Second

// Broadcaster queues the jobs of running broadcasts. A schedule invokes it each
// minute, and it returns at once if there is none. It never invokes itself, so
// Lambda's loop detection has nothing to find.
func Broadcaster(b *bot.Bot) {
	serve(b, func(ctx context.Context, f *function, _ struct{}) (struct{}, error) {
		return struct{}{}, f.Feeder.Shift(ctx, shift)
	})
}
