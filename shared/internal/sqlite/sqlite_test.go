package sqlite

import (
	"testing"
	"time"

	"github.com/fifobot/fifobot/shared/internal/core"
)

func TestRoundTrip(t *testing.T) {
	db, err := Open(t.TempDir(), core.SystemClock{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	b, ctx := db.Backend(), t.Context()
	key := core.Key{PK: "p", SK: "s"}
	if err := b.Store.Write(ctx, core.Write{Item: core.Item{Key: key, Rev: "1", Data: []byte("1")}}); err != nil {
		t.Fatal(err)
	}
	if items, err := b.Store.List(ctx, core.Range{PK: "p", Limit: 5}); err != nil || len(items) != 1 {
		t.Fatal(items, err)
	}
	q := b.Inbound.Queue
	if err := q.Send(ctx, core.Outgoing{Group: "g", DedupeID: "1", Body: "a"}, core.Outgoing{Group: "g", DedupeID: "2", Body: "b"}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"a", "b"} {
		got, err := q.Receive(ctx, core.Poll{Max: 1, Hide: time.Minute})
		if err != nil || len(got) != 1 || got[0].Body != want {
			t.Fatal(got, err)
		}
		if err := q.Delete(ctx, got[0].Receipt); err != nil {
			t.Fatal(err)
		}
	}
}
