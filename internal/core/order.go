package core

import (
	"cmp"
	"context"
	"slices"
)

// An operation collects claims as it finds its operands. Before it queues any work, it enters
// them all in their ledgers in one step, and makes its stream wait for the conflicts.
//
// The one step puts the operations of racing goroutines in a single order. So an operation that
// meets one which is still being submitted can wait for that on the host, and no cycle can form.

// order deals with the claims that have been made since it was last called.
func (op *Op) order() {
	switch {
	case op.foreign: // The work does not run now, and its graph is not ours.
		op.entered = len(op.claims)
	case op.capture != nil:
		op.noteOrderError(op.orderInCapture())
	case op.group != nil:
		orderGroup(op.group)
	default:
		claims := op.claims[op.entered:]
		lockLedgers(claims)
		op.enterClaims()
		unlockLedgers(claims)
		if len(op.conflicts) > 0 || op.wantsNews {
			op.noteOrderError(op.followConflicts())
		}
	}
}

// orderGroup is order for the operations of [SubmitAll], which count as one.
func orderGroup(group []*Op) {
	group = slices.DeleteFunc(slices.Clone(group), (*Op).Capturing)
	var claims []claim
	for _, op := range group {
		claims = append(claims, op.claims[op.entered:]...)
	}
	lockLedgers(claims)
	for _, op := range group {
		op.enterClaims()
	}
	unlockLedgers(claims)
	for _, op := range group {
		op.noteOrderError(op.followConflicts())
	}
}

// inGroup reports whether m is the end of one of the operations that are submitted with op.
func (op *Op) inGroup(m Mark) bool {
	return slices.ContainsFunc(op.group, func(other *Op) bool { return other.Mark() == m || other.step != nil && other.step.at == m })
}

func (op *Op) noteOrderError(err error) { op.orderErr = cmp.Or(op.orderErr, err) }

// lockLedgers sorts claims, so that every caller takes the locks in one order.
func lockLedgers(claims []claim) {
	sortByResource(claims)
	for i := range claims {
		if i == 0 || claims[i].res != claims[i-1].res {
			claims[i].res.ledger.mu.Lock()
		}
	}
}

// sortByResource sorts a launch's few claims by hand. The driver pushes our code out of the
// processor's cache at every call, so the library's sort would cost several times as much.
func sortByResource(claims []claim) {
	const few = 16
	if len(claims) > few {
		slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(a.res.id, b.res.id) })
		return
	}
	for i := range claims {
		for j := i; j > 0 && claims[j].res.id < claims[j-1].res.id; j-- {
			claims[j], claims[j-1] = claims[j-1], claims[j]
		}
	}
}

func unlockLedgers(claims []claim) {
	for i := range claims {
		if i == 0 || claims[i].res != claims[i-1].res {
			claims[i].res.ledger.mu.Unlock()
		}
	}
}

// enterClaims needs the locks of the ledgers.
func (op *Op) enterClaims() {
	at := op.Mark()
	for i := op.entered; i < len(op.claims); i++ {
		c := &op.claims[i]
		l := &c.res.ledger
		if !l.renew(c, at) {
			op.conflicts = l.enter(*c, at, op.conflicts)
			op.wantsNews = l.hasGrown() || op.wantsNews
		}
		if l.wantsFence(c.write) {
			op.FenceAfter()
		}
	}
	op.entered = len(op.claims)
}

// followConflicts makes the stream wait for what enterClaims has found.
func (op *Op) followConflicts() error {
	q := op.q
	if op.wantsNews {
		op.wantsNews = false
		op.FenceAfter()
		if err := q.learnProgress(); err != nil {
			return err
		}
	}
	conflicts := op.conflicts
	op.conflicts = conflicts[:0]
	for _, m := range conflicts {
		if q.follows.reaches(m) || op.inGroup(m) {
			continue
		}
		if err := op.follow(m); err != nil {
			return err
		}
	}
	return nil
}

// follow makes the stream wait for an operation on another, as it would for an event.
func (op *Op) follow(m Mark) error {
	q := op.q
	if err := op.waitFor(m); err != nil {
		return err
	}
	q.follows = q.follows.with(m)
	op.inherit(m.q.history.upTo(m.seq))
	op.inheritPanics(m.q.view(m.seq))
	return nil
}

// waitFor is follow without the other operation's failures.
func (op *Op) waitFor(m Mark) error {
	_ = Poll(context.Background(), func() (bool, error) { return m.q.submitted.Load() >= m.seq, nil }) // It cannot fail.
	return op.q.dev.Bound(func() error { return m.precede(op.q.raw) })
}
