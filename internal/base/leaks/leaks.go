// Package leaks finds the GPU objects that a test has not closed, or that were never freed.
package leaks

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A Tracker finds the objects that a test leaks.
//
// An object belongs to the tests whose function made it or, if it was made on
// another goroutine, to all that were running. The last of them to stop keeps it.
type Tracker struct {
	root    string // the test's function
	sole    bool
	records map[*Record]struct{}
}

// A Record is what is known about one object.
type Record struct {
	what          string
	stack         []uintptr
	closed, freed bool
	trackers      []*Tracker
}

var tracking struct {
	sync.Mutex // also guards every Tracker and record
	active     []*Tracker
	on         atomic.Bool
}

// Track records the objects that the calling test makes, until Stop is called.
// With sole, it takes every object of the process away from other trackers.
func Track(sole bool) *Tracker {
	t := &Tracker{root: rootOf(callers()), sole: sole, records: map[*Record]struct{}{}}
	tracking.Lock()
	defer tracking.Unlock()
	tracking.active = append(tracking.active, t)
	tracking.on.Store(true)
	return t
}

// Stop ends the recording.
func (t *Tracker) Stop() {
	tracking.Lock()
	defer tracking.Unlock()
	isThis := func(other *Tracker) bool { return other == t }
	tracking.active = slices.DeleteFunc(tracking.active, isThis)
	tracking.on.Store(len(tracking.active) > 0)
	maps.DeleteFunc(t.records, func(rec *Record, _ struct{}) bool {
		if len(rec.trackers) == 1 {
			return false
		}
		rec.trackers = slices.DeleteFunc(rec.trackers, isThis)
		return true
	})
}

func callers() []uintptr {
	var stack [128]uintptr
	return slices.Clone(stack[:runtime.Callers(4, stack[:])])
}

// rootOf returns the function that the testing package called, or "".
func rootOf(stack []uintptr) string {
	previous := ""
	for frames := runtime.CallersFrames(stack); ; {
		f, more := frames.Next()
		if f.Function == "testing.tRunner" {
			return previous
		}
		if previous = f.Function; !more {
			return ""
		}
	}
}

// New returns the record of a new object, or nil.
func New(what string) *Record {
	if !tracking.on.Load() {
		return nil
	}
	rec := &Record{what: what, stack: callers()}
	root := rootOf(rec.stack)
	tracking.Lock()
	defer tracking.Unlock()
	for _, owns := range []func(*Tracker) bool{
		func(t *Tracker) bool { return t.sole },
		func(t *Tracker) bool { return t.root == root && root != "" },
		func(*Tracker) bool { return true },
	} {
		for _, t := range tracking.active {
			if owns(t) {
				rec.trackers, t.records[rec] = append(rec.trackers, t), struct{}{}
			}
		}
		if rec.trackers != nil {
			break
		}
	}
	return rec
}

// note adds to what has happened to the object. rec may be nil.
func (rec *Record) note(closed, freed bool) {
	if rec == nil {
		return
	}
	tracking.Lock()
	defer tracking.Unlock()
	rec.closed, rec.freed = rec.closed || closed, rec.freed || freed
	if rec.closed && rec.freed {
		for _, t := range rec.trackers {
			delete(t.records, rec)
		}
	}
}

// NoteClosed notes that the user has closed the object. rec may be nil.
func (rec *Record) NoteClosed() { rec.note(true, false) }

// NoteFreed notes that the driver has the object back. rec may be nil.
func (rec *Record) NoteFreed() { rec.note(false, true) }

// A Leak is an object that was not closed, or not freed, or neither.
type Leak struct {
	What          string
	Closed, Freed bool
	Stack         string // where it was created
}

// Leaks lists the objects that are not both closed and freed.
func (t *Tracker) Leaks() []Leak {
	tracking.Lock()
	defer tracking.Unlock()
	var leaks []Leak
	for rec := range t.records {
		leaks = append(leaks, Leak{rec.what, rec.closed, rec.freed, describe(rec.stack)})
	}
	slices.SortFunc(leaks, func(a, b Leak) int { return strings.Compare(a.Stack, b.Stack) })
	return leaks
}

// Settle calls reap, which frees what it can, until no leak is pending or two seconds have
// passed. It returns the leaks.
func (t *Tracker) Settle(reap func(), pending func(Leak) bool) []Leak {
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(time.Millisecond) {
		if leaks := t.Leaks(); !slices.ContainsFunc(leaks, pending) || time.Now().After(deadline) {
			return leaks
		}
		reap()
	}
}

// describe lists the calls of a stack, from the outermost one into package core.
func describe(stack []uintptr) string {
	var text strings.Builder
	for frames, more := runtime.CallersFrames(stack), true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); f.Function == "testing.tRunner" || f.Function == "runtime.goexit" {
			break
		}
		if fmt.Fprintf(&text, "\t%s\n\t\t%s:%d\n", f.Function, f.File, f.Line); strings.Contains(f.Function, "/internal/core.") {
			text.Reset()
		}
	}
	return text.String()
}
