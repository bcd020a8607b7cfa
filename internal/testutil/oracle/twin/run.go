package twin

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/base/fault"
)

// The errors of a launch that cannot be compared with a device's.
var (
	ErrRace    = errors.New("two threads race for an element")
	ErrTooLong = errors.New("the loops run for too long")
)

// A Position names one thread of a launch.
type Position struct {
	Block, Thread gpu.Index
}

// A Panic is how a thread ended.
type Panic struct {
	Message string
	Stack   []fault.Frame // from the panic to the kernel
}

// A Result is what a launch did, apart from its stores.
type Result struct {
	Panics  map[Position]Panic
	history map[unsafe.Pointer]history
}

// A launch is the state of a call of [Run].
type launch struct {
	Result
	grid, block gpu.Index
	steps       int
	err         error

	at     Position
	epoch  int // how many barriers have been passed
	wait   func(struct{}) bool
	shared map[reflect.Type]any
}

var running *launch

// Run calls the function kernel once for each thread. The threads of a block take turns from
// one barrier to the next, and a panic ends only its own thread. Only one Run may be in progress.
func Run(grid, block gpu.Index, kernel any, args ...any) (*Result, error) {
	values := make([]reflect.Value, len(args))
	for i, arg := range args {
		values[i] = reflect.ValueOf(arg)
	}
	l := &launch{grid: grid, block: block}
	l.Panics, l.history = map[Position]Panic{}, map[unsafe.Pointer]history{}
	running = l
	defer func() { running = nil }()
	for at := range positions(grid) {
		if l.runBlock(at, func() { reflect.ValueOf(kernel).Call(values) }); l.err != nil {
			return nil, l.err
		}
	}
	return &l.Result, nil
}

func (l *launch) runBlock(block gpu.Index, kernel func()) {
	l.shared = map[reflect.Type]any{}
	var threads []func() (ended bool)
	for thread := range positions(l.block) {
		var wait func(struct{}) bool
		resume, _ := iter.Pull(func(yield func(struct{}) bool) {
			defer l.notePanic()
			wait, l.wait = yield, yield
			kernel()
		})
		threads = append(threads, func() bool {
			l.at, l.wait = Position{block, thread}, wait
			_, waiting := resume()
			return !waiting
		})
	}
	for ; len(threads) > 0; l.epoch++ {
		threads = slices.DeleteFunc(threads, func(advance func() bool) bool { return advance() })
	}
}

func (l *launch) notePanic() {
	value := recover()
	if value == nil {
		return
	}
	p := Panic{Message: fmt.Sprint(value)}
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	// What called the kernel starts with package reflect.
	for frame, more := frames.Next(); more && !strings.HasPrefix(frame.Function, "reflect."); frame, more = frames.Next() {
		p.Stack = append(p.Stack, fault.Frame{Func: frame.Function, File: frame.File, Line: frame.Line})
	}
	l.Panics[l.at] = p
}

func positions(size gpu.Index) iter.Seq[gpu.Index] {
	return func(yield func(gpu.Index) bool) {
		for i := range size.X * size.Y * size.Z {
			if !yield(gpu.Index{X: i % size.X, Y: i / size.X % size.Y, Z: i / size.X / size.Y}) {
				return
			}
		}
	}
}
