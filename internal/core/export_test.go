package core

// These are for the tests that need packages above this one.

var (
	OpenFirst = openFirst
	NewDevice = newDevice
)

// Waiters returns the number of waits that are past their first poll.
func Waiters() int { return int(waiters.Load()) }

// LastUse returns the mark of the latest stream to use s.
func (s *Span) LastUse() Mark {
	r := s.owner.res
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.uses[len(r.uses)-1]
}

// FollowUnseen makes s wait for the work on other through its raw handle.
func (s *Stream) FollowUnseen(other *Stream) error {
	return s.q.dev.Bound(func() error { return other.q.precedeNow(s.Raw()) })
}
