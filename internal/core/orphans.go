package core

import (
	"math"
	"slices"

	"github.com/cugo/cugo/internal/compiler/abi"
)

// Some panics have no stream to report them: theirs has been freed, or they are from a launch
// that cugo did not make. A wait for the device reports those.

// collectStray empties a graph's mailbox that is not watched. The caller has the lock mail.
func (b *mailbox) collectStray() {
	if b.q != nil {
		return
	}
	if r := b.load(); r.State == abi.Full {
		strays := &b.dev.office.strays
		strays.note(b.explain(r), strays.told+1)
		b.empty()
	}
}

// unheard returns the log's panics that no wait for any stream has reported.
func (l *panicLog) unheard() []*kernelPanic {
	return slices.DeleteFunc(l.between(l.told, math.MaxUint64), func(p *kernelPanic) bool { return p.reported })
}

// adopt takes the log of a stream that is being freed.
func (o *postOffice) adopt(l *panicLog) {
	if l.suspect.Load() == 0 {
		return
	}
	mail.Lock()
	defer mail.Unlock()
	o.orphans = slices.DeleteFunc(append(o.orphans, l), func(l *panicLog) bool { return l.unheard() == nil })
	o.orphans = o.orphans[:min(len(o.orphans), mostFindings)]
}

// report returns the panics that no stream is left to report, and clears them.
func (o *postOffice) report() (found []*kernelPanic) {
	mail.Lock()
	defer mail.Unlock()
	for _, l := range o.orphans {
		found = append(found, l.unheard()...)
		l.tell(math.MaxUint64)
	}
	o.orphans = nil
	for b := range o.ofGraphs {
		b.collectStray()
	}
	found = append(found, o.strays.unheard()...)
	o.strays.tell(o.strays.told + 1)
	for _, p := range found {
		p.reported = true
	}
	return found
}
