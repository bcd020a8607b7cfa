package tensors

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"

	"github.com/cugo/cugo/internal/ffi"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// A handle has a plan cache. There is one kernel for everything, so it lists only the problems.
type handle struct {
	size     int
	problems []string // the latest last
}

func (h *handle) remember(key string) {
	h.problems = append(slices.DeleteFunc(h.problems, func(other string) bool { return other == key }), key)
	h.problems = h.problems[max(0, len(h.problems)-h.size):]
}

// cached runs f with the caches locked.
func (l *library) cached(id ct.Handle, f func(*handle) error) error {
	h := find[handle](l, id, id)
	if h == nil {
		return ct.CUTENSOR_STATUS_NOT_INITIALIZED
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return f(h)
}

const planTitle, kernelTitle = "simulated plan cache\n", "simulated kernel cache\n"

func write(path *byte, title string, problems []string) error {
	text, err := json.Marshal(problems)
	if err != nil || os.WriteFile(ffi.GoString(path), append([]byte(title), text...), 0o644) != nil {
		return ct.CUTENSOR_STATUS_IO_ERROR
	}
	return nil
}

func read(path *byte, title string) (problems []string, err error) {
	text, err := os.ReadFile(ffi.GoString(path))
	text, own := bytes.CutPrefix(text, []byte(title))
	if !own && len(text) > len(title) {
		return nil, invalid
	}
	if err != nil || !own || json.Unmarshal(text, &problems) != nil {
		return nil, ct.CUTENSOR_STATUS_IO_ERROR
	}
	return problems, nil
}

func (l *library) resizePlanCache(id ct.Handle, size uint32) error {
	return l.cached(id, func(h *handle) error {
		*h = handle{size: int(size)}
		return nil
	})
}

func (l *library) writePlanCache(id ct.Handle, path *byte) error {
	return l.cached(id, func(h *handle) error { return write(path, planTitle, h.problems) })
}

func (l *library) readPlanCache(id ct.Handle, path *byte, n *uint32) error {
	return l.cached(id, func(h *handle) error {
		problems, err := read(path, planTitle)
		if err != nil {
			return err
		}
		if n == nil {
			return invalid
		}
		if *n = uint32(len(problems)); len(problems) > h.size {
			return ct.CUTENSOR_STATUS_INSUFFICIENT_WORKSPACE
		}
		h.problems = problems
		return nil
	})
}

func (l *library) writeKernelCache(id ct.Handle, path *byte) error {
	return l.cached(id, func(*handle) error { return write(path, kernelTitle, l.compiled) })
}

func (l *library) readKernelCache(id ct.Handle, path *byte) error {
	return l.cached(id, func(*handle) error {
		problems, err := read(path, kernelTitle)
		l.compiled = slices.Compact(slices.Sorted(slices.Values(append(l.compiled, problems...))))
		return err
	})
}
