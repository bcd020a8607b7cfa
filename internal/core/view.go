package core

import (
	"errors"
	"fmt"
	"slices"
)

// A view is a stream's work up to a mark, without what had been reported when the view was taken.
type view struct {
	Mark
	since uint64
	// loose says that the work need not have ended when the holder's wait for it has. That is
	// so of an event in a graph, which may be recorded early in a launch.
	loose bool
}

// view returns the stream's work up to the operation seq. It takes the lock.
func (q *queue) view(seq uint64) view {
	l := &q.panics
	if !l.used.Load() {
		return view{Mark: Mark{q, seq}}
	}
	mail.Lock()
	defer mail.Unlock()
	l.viewed = max(l.viewed, seq)
	return view{Mark: Mark{q, seq}, since: l.told}
}

// viewToReport is view for a wait that clears what it reports. A watch cannot be cleared in part,
// so the view also covers a launch that is racing with the wait and has just joined one.
func (q *queue) viewToReport(seq uint64) view {
	l := &q.panics
	if !l.used.Load() {
		return view{Mark: Mark{q, seq}}
	}
	mail.Lock()
	defer mail.Unlock()
	for _, d := range l.leads[l.settled:] {
		if d.box != nil && d.seq <= seq {
			seq = max(seq, d.box.last)
		}
	}
	l.viewed = max(l.viewed, seq)
	return view{Mark: Mark{q, seq}, since: l.told}
}

// panics returns those that the view's work follows. The caller has waited for the view.
func (v view) panics() []*kernelPanic {
	if v.loose {
		return v.peek(map[view]bool{})
	}
	v.q.panics.settle(v.seq)
	return v.q.panics.between(v.since, v.seq)
}

// peek returns the panics that have happened so far, and leaves the leads as they are.
func (v view) peek(seen map[view]bool) (found []*kernelPanic) {
	l := &v.q.panics
	for _, d := range l.leads[l.settled:] {
		switch {
		case d.seq > v.seq:
		case d.box != nil:
			d.box.check()
		case d.after.q != nil && !seen[d.after]:
			seen[d.after] = true
			found = append(found, slices.DeleteFunc(d.after.peek(seen), l.has)...)
		}
	}
	return append(found, l.between(v.since, v.seq)...)
}

// reportPanics returns those of a view that has ended, and clears them from the stream. It takes the lock.
func (v view) reportPanics() []*kernelPanic {
	if !v.q.panics.used.Load() {
		return nil
	}
	mail.Lock()
	defer mail.Unlock()
	found := v.panics()
	for _, p := range found {
		p.reported = true
	}
	v.q.panics.tell(v.seq)
	return found
}

// err returns the panics of a view that has been waited for, and clears nothing. It takes the lock.
func (v view) err() error {
	if v.q == nil || !v.q.panics.used.Load() {
		return nil
	}
	mail.Lock()
	defer mail.Unlock()
	return joinPanics(v.panics())
}

// joinPanics returns one error that names the first few panics, each once. It needs no lock.
func joinPanics(panics []*kernelPanic) error {
	const most = 4
	var errs []error
	for i, p := range panics {
		if !slices.Contains(panics[:i], p) {
			errs = append(errs, p.err)
		}
	}
	if len(errs) > most {
		errs = append(errs[:most], fmt.Errorf("(and at least %d more launches panicked)", len(errs)-most))
	}
	return errors.Join(errs...)
}
