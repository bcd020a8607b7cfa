package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"
)

// Some work can fail without the driver knowing: a callback returns an error, or a
// [Link] breaks. Such a failure must reach every wait that covers the work.
//
// Each operation that can fail in this way has an outcome. A stream lists the outcomes
// that its work so far depends on, an event keeps the list as it was when it was
// recorded, and a stream that waits for the event adds that list to its own. A wait
// looks at the list from when it began. A wait for a stream then empties that part
// of the stream's list, so that the stream can be used again.

// An outcome tells whether one operation has failed.
type outcome struct {
	at   Mark  // just after the operation
	link *Link // what it depends on, or nil if it has callbacks

	mu       sync.Mutex
	calls    int      // the callbacks that have yet to return
	first    error    // of those that have failed
	failed   int      // their number
	reported []uint64 // the ids of the streams whose waits have returned the failure
}

// callEnded notes the result of one callback.
func (o *outcome) callEnded(err error) {
	// The lock is taken for a success too. It orders the callback before the wait that
	// follows, in a way that the race detector can see.
	o.mu.Lock()
	defer o.mu.Unlock()
	o.calls--
	if err != nil {
		o.first = cmp.Or(o.first, err)
		o.failed++
	}
}

// expect adds to the number of callbacks that are to come.
func (o *outcome) expect(calls int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.calls += calls
}

// withdraw says that the operation was not queued after all.
func (o *outcome) withdraw() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.calls = 0
}

// state reports whether the outcome is final, and returns the failure so far.
func (o *outcome) state() (final bool, err error) {
	final = o.at.Passed()
	if o.link != nil {
		return final, o.link.errAt(o.at)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return final || o.calls == 0, o.first
}

// A dependence says that a stream's work from the operation seq on follows an outcome.
type dependence struct {
	*outcome
	seq     uint64
	dropped int // failed callbacks that are no longer listed themselves
}

// dependences are in the order of their operations. Lists share their memory, so an
// element is never overwritten.
type dependences []dependence

// err returns the failures among finished work.
func (list dependences) err() error {
	if len(list) == 0 {
		return nil
	}
	var links []error
	var first error
	failed, seen := 0, map[*outcome]bool{}
	for _, d := range list {
		_, err := d.state()
		switch {
		case err == nil || seen[d.outcome]:
		case d.link != nil:
			if !slices.Contains(links, err) {
				links = append(links, err)
			}
		default:
			d.mu.Lock()
			first, seen[d.outcome] = cmp.Or(first, err), true
			failed += d.failed + d.dropped
			d.mu.Unlock()
		}
	}
	if failed > 1 {
		first = fmt.Errorf("%w (and %d later callbacks failed)", first, failed-1)
	}
	return errors.Join(append(links, first)...)
}

// noteReported notes that a wait for the stream with that id has returned the failures.
func (list dependences) noteReported(id uint64) {
	for _, d := range list {
		if _, err := d.state(); err != nil {
			d.mu.Lock()
			d.reported = append(d.reported, id)
			d.mu.Unlock()
		}
	}
}

// unreported returns the failures that no wait for a stream has returned.
func (list dependences) unreported() (rest dependences) {
	for _, d := range list.pruned() {
		d.mu.Lock()
		if d.reported == nil {
			rest = append(rest, d)
		}
		d.mu.Unlock()
	}
	return rest
}

// pruned returns the list without what has succeeded. Of the failures that have one cause,
// callbacks or one link, it keeps the first and the last: the first is what a wait names,
// and the last is news to a stream that has been told of the first.
func (list dependences) pruned() (rest dependences) {
	failures, last := map[*Link]int{}, map[*Link]int{}
	for _, d := range list {
		switch final, err := d.state(); {
		case !final:
		case err == nil:
			continue
		default:
			failures[d.link]++
			if failures[d.link] > 2 {
				middle := &rest[last[d.link]]
				middle.mu.Lock()
				d.dropped += middle.dropped + middle.failed
				middle.mu.Unlock()
				middle.outcome = nil
			}
			last[d.link] = len(rest)
		}
		rest = append(rest, d)
	}
	return slices.DeleteFunc(rest, func(d dependence) bool { return d.outcome == nil })
}

// A history is the outcomes that a stream's work depends on, until a wait has reported them.
type history struct {
	mu      sync.Mutex
	list    dependences
	pruneAt int // the length at which pruning is worth its time again
}

func (h *history) add(more ...dependence) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.list) >= h.pruneAt {
		h.list = h.list.pruned()
		h.pruneAt = 2*len(h.list) + 8
	}
	h.list = append(h.list, more...)
}

// count returns how many dependences begin at or before the operation seq.
func (h *history) count(seq uint64) int {
	return sort.Search(len(h.list), func(i int) bool { return h.list[i].seq > seq })
}

// upTo returns what the work up to the operation seq depends on.
func (h *history) upTo(seq uint64) dependences {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clip(h.list[:h.count(seq)])
}

func (h *history) forgetUpTo(seq uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.list = h.list[h.count(seq):]
}

// A coverage is what one wait for a stream answers for.
type coverage struct {
	view   // for panics, and to wait for
	listed uint64
	list   dependences // up to the operation listed
}

// coverage returns the work that the stream has been given so far.
func (q *queue) coverage() coverage {
	seq := q.submitted.Load()
	return coverage{q.viewToReport(seq), seq, q.history.upTo(seq)}
}

// report returns the failures of the work, which has ended, and clears them from the stream.
func (c coverage) report() error {
	c.clearList()
	return errors.Join(joinPanics(c.reportPanics()), c.list.err())
}

func (c coverage) clearList() {
	if len(c.list) > 0 {
		c.list.noteReported(c.q.res.id)
		c.q.history.forgetUpTo(c.listed)
	}
}

// newOutcome returns an outcome of this operation.
func (op *Op) newOutcome(link *Link, calls int) *outcome {
	o := &outcome{at: op.Mark(), link: link, calls: calls}
	op.q.history.add(dependence{outcome: o, seq: o.at.seq})
	return o
}

// inherit makes the stream's later work depend on what another's does.
func (op *Op) inherit(list dependences) {
	if len(list) == 0 {
		return
	}
	q, seq := op.q, op.Mark().seq
	have := map[*outcome]bool{}
	for _, d := range q.history.upTo(seq) {
		have[d.outcome] = true
	}
	var more dependences
	for _, d := range list.pruned() {
		d.mu.Lock()
		d.seq = seq
		if !have[d.outcome] && !slices.Contains(d.reported, q.res.id) {
			more = append(more, d)
		}
		d.mu.Unlock()
	}
	q.history.add(more...)
}
