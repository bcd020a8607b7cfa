package cuda

import (
	"io"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
)

// A Scope is for a piece of work that allocates and queues in many steps, and should stop at
// the first that fails. It has a stream of its own, which queues work where its parent does.
//
// Every buffer and tensor that is allocated through that stream closes with the scope, unless
// it has been closed already or let out by its Own method. Once a call that takes the stream
// has failed, every later one queues nothing and returns that first error. So it is enough to
// check the last call, or [Scope.Err].
//
// A scope may be made from another's stream. Its failure is then the outer scope's too, and what
// is let out of it passes to the outer scope. So a function with a scope of its own serves its
// caller as a library call does.
type Scope core.Scope

func (sc *Scope) core() *core.Scope { return (*core.Scope)(sc) }

// NewScope returns a scope for work on s. The caller closes it.
func (s *Stream) NewScope() *Scope { return (*Scope)(s.core().NewScope()) }

// Stream returns the scope's stream, which is valid until the scope is closed. It needs no
// Close of its own, which would close the stream that the scope was made from.
func (sc *Scope) Stream() *Stream { return (*Stream)(sc.core().Stream()) }

// Err returns the first error of a call that was given the scope's stream, or nil.
func (sc *Scope) Err() error {
	if sc.Stream() == nil {
		return fault.Wrap("cuda.Scope.Err", fault.Unset("scope"))
	}
	return sc.core().Err()
}

// Add makes c close with the scope. It is for what is not allocated through a stream, such as
// a module, pinned memory or a graph. If the scope is closed already, Add closes c and fails.
func (sc *Scope) Add(c io.Closer) error {
	const name = "cuda.Scope.Add"
	switch {
	case sc.Stream() == nil:
		return fault.Wrap(name, fault.Unset("scope"))
	case c == nil:
		return sc.core().Stream().Fail(name, fault.Unset("object"))
	}
	return fault.Wrap(name, sc.core().Add(c))
}

// Close closes all that the scope owns, the latest first. Work that is already queued still
// runs. Its error is that of closing; the error of the work is [Scope.Err].
func (sc *Scope) Close() error {
	if sc == nil {
		return nil
	}
	return fault.Wrap("cuda.Scope.Close", sc.core().Close())
}
