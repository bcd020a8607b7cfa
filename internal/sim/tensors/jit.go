package tensors

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/cugo/cugo/internal/ffi"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// There is one kernel for everything, so the kernel cache lists only the problems.
const cacheTitle = "simulated kernel cache\n"

func (l *library) compile(o *operation) {
	problem := fmt.Append(nil, o.compute)
	for _, t := range o.operands() {
		problem = fmt.Append(problem, *t.layout, t.modes, t.op)
	}
	l.remember(string(problem))
}

// remember adds problems to the cache, and returns all that it has.
func (l *library) remember(problems ...string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.compiled = slices.Compact(slices.Sorted(slices.Values(append(problems, l.compiled...))))
	return l.compiled
}

func (l *library) writeKernelCache(h ct.Handle, path *byte) error {
	if find[handle](l, h, h) == nil {
		return ct.CUTENSOR_STATUS_NOT_INITIALIZED
	}
	text, err := json.Marshal(l.remember())
	if err != nil || os.WriteFile(ffi.GoString(path), append([]byte(cacheTitle), text...), 0o644) != nil {
		return ct.CUTENSOR_STATUS_IO_ERROR
	}
	return nil
}

func (l *library) readKernelCache(h ct.Handle, path *byte) error {
	var problems []string
	text, err := os.ReadFile(ffi.GoString(path))
	switch text, own := bytes.CutPrefix(text, []byte(cacheTitle)); {
	case find[handle](l, h, h) == nil:
		return ct.CUTENSOR_STATUS_NOT_INITIALIZED
	case err == nil && !own:
		return ct.CUTENSOR_STATUS_INTERNAL_ERROR
	case err != nil || json.Unmarshal(text, &problems) != nil:
		return ct.CUTENSOR_STATUS_IO_ERROR
	}
	l.remember(problems...)
	return nil
}
