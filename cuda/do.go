package cuda

import (
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Resource is something that queued work can use: a [Module], a [Kernel], or an [Access] to
// memory. A [Buffer], or [Pinned] or [Managed] memory, stands for a write to all of it.
type Resource interface {
	// use checks that an operation can reach the resource, and declares that it uses it.
	use(*core.Op) (*core.Handle, error)
}

// An Access tells [Stream.Do] or [Stream.Callback] that its work reads or writes some memory.
// It comes from [Reads] or [Writes], or from the functions of package tensor that have those names.
type Access core.Declaration

func (a Access) use(op *core.Op) (*core.Handle, error) { return core.Declaration(a).Make(op) }

// Reads declares that work reads m and does not change it. Such work can run beside other
// streams' reads of m.
func Reads[T any](m Memory[T]) Access { return declare(m, core.Read) }

// Writes declares that work writes m, and may read it too.
func Writes[T any](m Memory[T]) Access { return declare(m, core.Write) }

func declare[T any](m Memory[T], access core.Access) Access {
	if m == nil {
		return Access{}
	}
	return Access(core.Declare(m.span(), access, nil))
}

func useSpan(op *core.Op, span *core.Span) (*core.Handle, error) {
	return core.Declare(span, core.Write, nil).Make(op)
}

// Do lets f queue raw work on the stream, with the device's context current. It is how a
// package outside cugo binds a library.
//
// The resources in uses stay alive until that work, or the graph that captures it, is finished.
// The work waits for other streams' work that conflicts with the declared accesses, and later
// work waits for it in turn. Each resource must be one that the stream's device can reach.
//
// If another goroutine's Do is running with accesses that conflict, Do waits for it to return.
// So f must not wait for a goroutine that makes such a call.
func (s *Stream) Do(f func(libcuda.CUstream) error, uses ...Resource) error {
	const name = "cuda.Stream.Do"
	if f == nil {
		return s.core().Fail(name, fault.Unset("function"))
	}
	return s.core().Lend(name, f, func(op *core.Op) (handles []*core.Handle, err error) {
		for _, r := range uses {
			if r == nil {
				return nil, fault.Unset("resource")
			}
			h, err := r.use(op)
			if err != nil {
				return nil, err
			}
			handles = append(handles, h)
		}
		return handles, nil
	})
}
