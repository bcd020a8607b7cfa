package core

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A Tracker finds the objects that a test leaks.
type Tracker struct {
	mu      sync.Mutex
	records map[*Resource]*record
	outer   *Tracker
}

type record struct {
	stack         []uintptr
	closed, freed bool
}

var activeTracker atomic.Pointer[Tracker]

// Track records every object that the process creates until Stop is called.
func Track() *Tracker {
	t := &Tracker{records: map[*Resource]*record{}}
	t.outer = activeTracker.Swap(t)
	return t
}

// Stop ends the recording, and resumes the one that Track interrupted.
func (t *Tracker) Stop() { activeTracker.CompareAndSwap(t, t.outer) }

func (t *Tracker) add(r *Resource) {
	stack := make([]uintptr, 16)
	stack = stack[:runtime.Callers(3, stack)]
	r.tracker = t
	t.mu.Lock()
	defer t.mu.Unlock()
	t.records[r] = &record{stack: stack}
}

func (t *Tracker) closed(r *Resource) { t.update(r, func(rec *record) { rec.closed = true }) }

func (t *Tracker) freed(r *Resource) { t.update(r, func(rec *record) { rec.freed = true }) }

func (t *Tracker) update(r *Resource, change func(*record)) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	rec := t.records[r]
	if change(rec); rec.closed && rec.freed {
		delete(t.records, r)
	}
}

// A Leak is an object that was not closed, or not freed, or neither.
type Leak struct {
	What          string
	Closed, Freed bool
	Stack         string // where it was created
}

// Leaks lists the objects that are not both closed and freed.
func (t *Tracker) Leaks() []Leak {
	t.mu.Lock()
	defer t.mu.Unlock()
	var leaks []Leak
	for r, rec := range t.records {
		var stack strings.Builder
		frames := runtime.CallersFrames(rec.stack)
		for more := true; more; {
			var f runtime.Frame
			f, more = frames.Next()
			fmt.Fprintf(&stack, "\t%s\n\t\t%s:%d\n", f.Function, f.File, f.Line)
		}
		leaks = append(leaks, Leak{r.What, rec.closed, rec.freed, stack.String()})
	}
	slices.SortFunc(leaks, func(a, b Leak) int { return strings.Compare(a.Stack, b.Stack) })
	return leaks
}
