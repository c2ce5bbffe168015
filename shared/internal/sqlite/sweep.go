package sqlite

import (
	"time"

	"github.com/fifobot/fifobot/shared/internal/core"
)

const (
	sweepEvery = time.Minute
	// sweepRows bounds how long a sweep holds up other work. One that reaches
	// the bound is followed by another at once.
	sweepRows = 1000
)

// sweep removes what has expired. It rides on other calls, so that an open
// database needs no goroutine and obeys a fake clock.
func (t *tx) sweep() {
	items := t.exec(`DELETE FROM items WHERE (pk, sk) IN
		(SELECT pk, sk FROM items WHERE expires > 0 AND expires <= ? ORDER BY expires LIMIT ?)`,
		t.now/int64(time.Second), sweepRows)

	// The table holds a few minutes of ids; a scan costs less than an index would.
	t.exec(`DELETE FROM dedupe WHERE sent <= ?`, t.now-int64(core.DedupeWindow))

	var head [2]string
	var heads [][2]string
	t.rows(`DELETE FROM messages WHERE seq IN (SELECT seq FROM messages ORDER BY seq LIMIT ?) AND sent <= ? RETURNING queue, grp`,
		args{sweepRows, t.now - int64(core.Retention)}, args{&head[0], &head[1]}, func() { heads = append(heads, head) })
	for _, h := range heads {
		t.placeHead(h[0], h[1])
	}

	if items < sweepRows && len(heads) < sweepRows {
		t.nextSweep = t.now + int64(sweepEvery)
	}
}
