package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
)

// access is what a job needs of the database.
type access int

const (
	read access = iota
	// A write survives the death of the process.
	write
	// A flush is a write that, with all before it, also survives a power cut.
	flush
)

type job struct {
	access access
	run    func(*tx)
	err    error
	// turn says true when the job's caller is to lead, false when it is done.
	turn chan bool
}

var errClosed = errors.New("the database is closed")

// do runs a job and returns once it is committed. Jobs that arrive during one
// commit share the next, which the first of their callers leads. So a job that
// refuses its request must do so before it changes anything.
func (db *DB) do(ctx context.Context, a access, run func(*tx)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	j := &job{access: a, run: run, turn: make(chan bool, 1)}
	db.mu.Lock()
	db.waiting = append(db.waiting, j)
	follow := db.leading
	db.leading = true
	db.mu.Unlock()
	if follow && !<-j.turn {
		return j.err
	}
	if a != read {
		runtime.Gosched() // lets callers that are ready to run join this commit
	}

	db.mu.Lock()
	batch := db.waiting
	db.waiting = nil
	db.mu.Unlock()
	db.serve(batch)
	db.mu.Lock()
	if db.leading = len(db.waiting) > 0; db.leading {
		db.waiting[0].turn <- true
	}
	db.mu.Unlock()
	return j.err
}

// serve answers the reads from what is committed, then commits the writes.
func (db *DB) serve(batch []*job) {
	t := &db.tx
	t.now = db.clock.Now().UnixNano()
	if t.now >= t.nextSweep {
		// A sweep that fails is tried again later; the jobs meet the fault themselves.
		_ = t.transact(write, t.sweep)
	}
	need := read
	var writes []*job
	for _, j := range batch {
		if j.access != read {
			need, writes = max(need, j.access), append(writes, j)
			continue
		}
		j.err = t.transact(read, func() { j.run(t) })
		j.turn <- false
	}
	if len(writes) == 0 {
		return
	}
	err := t.transact(need, func() {
		t.now = db.clock.Now().UnixNano() // the lock may have been long in coming
		for _, j := range writes {
			j.run(t)
		}
	})
	for _, j := range writes {
		j.err = err
		j.turn <- false
	}
}

type args = []any

// tx is the one connection. After a statement fails, the rest of its
// transaction does nothing, so jobs need not check each.
type tx struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	err      error
	flushing bool
	// now and nextSweep are Unix nanoseconds.
	now, nextSweep int64
}

func (t *tx) transact(a access, run func()) error {
	if t.conn == nil {
		return errClosed
	}
	t.err = nil
	if a == read {
		run()
	} else {
		t.setFlushing(a == flush)
		t.exec(`BEGIN IMMEDIATE`)
		run()
		t.exec(`COMMIT`)
	}
	if t.err == nil {
		return nil
	}
	err := fmt.Errorf("local database: %w", t.err)
	if a != read {
		t.err = nil
		t.exec(`ROLLBACK`) // fails harmlessly if SQLite has rolled back already
	}
	return err
}

func (t *tx) setFlushing(on bool) {
	switch {
	case on == t.flushing:
		return
	case on:
		t.script(`PRAGMA synchronous = FULL`)
	default:
		t.script(`PRAGMA synchronous = NORMAL`)
	}
	if t.err == nil {
		t.flushing = on
	}
}

// script runs statements without keeping them prepared.
func (t *tx) script(statements string) {
	if t.err == nil {
		_, t.err = t.conn.ExecContext(context.Background(), statements)
	}
}

// prepare returns nil after a failure.
func (t *tx) prepare(query string) *sql.Stmt {
	if t.err != nil {
		return nil
	}
	s := t.prepared[query]
	if s == nil {
		if s, t.err = t.conn.PrepareContext(context.Background(), query); t.err == nil {
			t.prepared[query] = s
		}
	}
	return s
}

// exec returns the number of rows changed.
func (t *tx) exec(query string, in ...any) (n int64) {
	if s := t.prepare(query); s != nil {
		var result sql.Result
		if result, t.err = s.Exec(in...); t.err == nil {
			n, t.err = result.RowsAffected()
		}
	}
	return n
}

// rows scans each row into out and calls visit, which must run no statement.
func (t *tx) rows(query string, in, out args, visit func()) {
	s := t.prepare(query)
	if s == nil {
		return
	}
	var rows *sql.Rows
	if rows, t.err = s.Query(in...); t.err != nil {
		return
	}
	defer rows.Close()
	for rows.Next() {
		if t.err = rows.Scan(out...); t.err != nil {
			return
		}
		visit()
	}
	t.err = rows.Err()
}

// row reports whether the query had a result.
func (t *tx) row(query string, in args, out ...any) (found bool) {
	t.rows(query, in, out, func() { found = true })
	return found
}

func (t *tx) close() error {
	for _, s := range t.prepared {
		s.Close()
	}
	conn := t.conn
	t.conn = nil
	return conn.Close()
}
