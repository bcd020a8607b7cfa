package core

import (
	"cmp"
	"slices"
	"sync"
)

// A Link is something outside the device that queued work depends on, such as a
// connection to other ranks. If it breaks, that work ends without a fault but with
// undefined results, so the streams that had any are told.
type Link struct {
	mu     sync.Mutex
	broken error
	uses   []Mark // the last on each stream
}

// UseLink makes this operation, or each launch of the graph that captures it,
// depend on l. It fails if l is broken.
func (op *Op) UseLink(l *Link) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch c := op.capture; {
	case l.broken != nil:
	case c != nil:
		c.mu.Lock()
		defer c.mu.Unlock()
		if !slices.Contains(c.set.links, l) {
			c.set.links = append(c.set.links, l)
		}
	default:
		l.uses = append(slices.DeleteFunc(l.uses, func(m Mark) bool { return m.q == op.q || m.passed() }), op.mark())
	}
	return l.broken
}

// Break gives err to later uses, and to the next wait for each stream whose work
// is not known to be finished. Only the first call counts. It does not ask the
// driver, which that very work may be holding up.
func (l *Link) Break(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.broken != nil {
		return
	}
	for _, m := range l.uses {
		if !m.passed() {
			m.q.failures.spoil(err)
		}
	}
	l.broken, l.uses = err, nil
}

// Err returns what broke the link, or nil.
func (l *Link) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.broken
}

// Pending returns a function that tells whether the work that depends on l now has ended.
func (l *Link) Pending() (ended func() (bool, error)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	marks := slices.Clone(l.uses)
	return func() (bool, error) {
		for _, m := range marks {
			if ok, err := m.poll(); !ok || err != nil {
				return ok, err
			}
		}
		return true, nil
	}
}

// SubmitAll is [Stream.Submit] for one operation on several streams, which may
// repeat. f gets an Op for each.
func SubmitAll(name string, streams []*Stream, f func(map[*Stream]*Op) error) error {
	for _, s := range streams {
		if _, err := s.open(); err != nil {
			return Wrap(name, err)
		}
	}
	// Every caller takes the streams' locks in one order.
	streams = slices.Compact(slices.SortedFunc(slices.Values(streams), func(a, b *Stream) int { return cmp.Compare(a.q.res.id, b.q.res.id) }))
	ops := make(map[*Stream]*Op, len(streams))
	var next func(op *Op) error
	next = func(op *Op) error {
		if op != nil {
			ops[streams[len(ops)]] = op
		}
		if len(ops) == len(streams) {
			return f(ops)
		}
		return streams[len(ops)].Submit(name, next)
	}
	return Wrap(name, next(nil))
}
