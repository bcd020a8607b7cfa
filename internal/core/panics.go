package core

import (
	"slices"
	"sync/atomic"
)

// A thread of a Go kernel that panics leaves a record in a mailbox. The panic must reach the
// same waits as a failed callback does. But any launch can panic and almost none does, so no
// outcome is made for each. A stream only lists leads: the mailboxes that its work was given,
// and the places where it waited for other streams. They are followed up when that work is
// known to have ended, and nothing is allocated unless one yields a panic.

// A kernelPanic is one panic, which may be in the logs of many streams.
type kernelPanic struct {
	err      error
	reached  []*panicLog // the logs that have had it, from its own stream's on
	reported bool        // by a wait for some stream
}

// A lead is a reason why a stream's work from the operation seq on may follow a panic.
type lead struct {
	seq   uint64
	box   *mailbox // that the stream watches
	after view     // or else the work on another stream that it has waited for
}

// A finding says that a stream's work from the operation seq on follows a panic.
type finding struct {
	*kernelPanic
	seq uint64
}

// A panicLog is what a stream knows about panics. Its methods need the lock mail, unless they
// say otherwise.
type panicLog struct {
	used    atomic.Bool   // it has ever had a lead
	suspect atomic.Uint64 // the operation of the first finding after told, or 0

	leads    []lead // in the order of their operations
	settled  int    // the leads at the start that have been dealt with
	settling bool
	current  *mailbox // of the latest launch of a kernel
	viewed   uint64   // the last operation that a view has covered

	findings []finding // in the order of their operations
	told     uint64    // the last operation whose panics a wait has reported
}

func (op *Op) addLead(d lead) {
	l := &op.q.panics
	if !l.used.Load() {
		l.used.Store(true)
	}
	l.leads = append(l.leads, d)
	if len(l.leads)%16 == 0 { // Only fences keep the list short on a stream that nobody waits for.
		op.FenceAfter()
	}
}

// inheritPanics notes that the stream has been made to wait for a view. It takes the lock.
func (op *Op) inheritPanics(v view) {
	if v.q == nil || v.q == op.q || op.foreign || !v.q.panics.used.Load() {
		return
	}
	mail.Lock()
	defer mail.Unlock()
	if l := &v.q.panics; l.settled < len(l.leads) && l.leads[l.settled].seq <= v.seq || l.between(v.since, v.seq) != nil {
		op.addLead(lead{seq: op.Mark().seq, after: v})
	}
}

// settle follows up the leads of the operations up to seq, which have ended.
func (l *panicLog) settle(seq uint64) {
	if l.settling { // Another stream's lead has led back here, to leads that are dealt with.
		return
	}
	l.settling = true
	end := l.settled
	for ; end < len(l.leads) && l.leads[end].seq <= seq; end++ {
		if l.followUp(l.leads[end], seq) {
			l.leads[end] = lead{}
		}
	}
	l.dropSettled(end)
	l.settling = false
}

// followUp notes a lead's panics, and reports whether it can have no more.
func (l *panicLog) followUp(d lead, ended uint64) bool {
	if d.box == nil {
		for _, p := range d.after.panics() {
			l.note(p, d.seq)
		}
		return true
	}
	if d.box.check(); d.box.last > ended {
		return false
	}
	d.box.endWatch()
	return true
}

// dropSettled removes the zero leads before end. The later ones move only now and then.
func (l *panicLog) dropSettled(end int) {
	start := end
	for i := end - 1; i >= l.settled; i-- {
		if d := l.leads[i]; d.box != nil {
			start--
			l.leads[i], l.leads[start] = lead{}, d
		}
	}
	if l.settled = start; 2*start >= len(l.leads) {
		l.leads, l.settled = slices.Delete(l.leads, 0, start), 0
	}
}

// has reports whether the log has ever had p.
func (l *panicLog) has(p *kernelPanic) bool { return slices.Contains(p.reached, l) }

// between returns the panics from after the operation since, up to the operation seq.
func (l *panicLog) between(since, seq uint64) (found []*kernelPanic) {
	for _, f := range l.findings {
		if since < f.seq && f.seq <= seq {
			found = append(found, f.kernelPanic)
		}
	}
	return found
}

// mostFindings bounds a log. It keeps the first panic that is still to be reported, which is
// the likely cause of the rest, and the latest, which are news to the streams that follow it.
const mostFindings = 64

// note enters a panic, unless the log has had it before.
func (l *panicLog) note(p *kernelPanic, seq uint64) {
	if l.has(p) {
		return
	}
	p.reached = append(p.reached, l)
	// An operation's own panic comes after those of the work that it has waited for.
	i := slices.IndexFunc(l.findings, func(f finding) bool { return f.seq > seq || f.seq == seq && f.reached[0] == l && p.reached[0] != l })
	if i < 0 {
		i = len(l.findings)
	}
	l.findings = slices.Insert(l.findings, i, finding{p, seq})
	if len(l.findings) > mostFindings {
		if l.findings[0].seq > l.told {
			l.findings[1] = l.findings[0]
		}
		l.findings = slices.Delete(l.findings, 0, 1)
	}
	l.tell(l.told)
}

// tell notes that the panics up to the operation seq have been reported.
func (l *panicLog) tell(seq uint64) {
	l.told = max(l.told, seq)
	if i := slices.IndexFunc(l.findings, func(f finding) bool { return f.seq > l.told }); i >= 0 {
		l.suspect.Store(l.findings[i].seq)
	} else if l.suspect.Load() != 0 {
		l.suspect.Store(0)
	}
}

// over reports whether later work can ignore m: it is passed, and follows no panic that its
// stream has yet to report. It needs no lock.
func (m Mark) over() bool {
	if m.q == nil {
		return true
	}
	return m.Passed() && m.q.panics.suspect.Load()-1 >= m.seq // Where there is none, it wraps.
}
