package abi

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// The entries of a kernel that is [Kernel.Early] have an early form, which can be at either end of a
// programmatic edge. Before a thread of it touches memory or returns, it waits for the kernel before to end, and
// then lets the next one start. Those instructions stand in comments of the usual form, since they need
// compute capability 9.0, and since an H200 starts blocks that have them at only about half the rate.
const (
	earlyMark = "// cugo:early "
	// EarlyWait is the line that stands wherever a thread must have waited.
	EarlyWait = earlyMark + "griddepcontrol.wait; griddepcontrol.launch_dependents;"
	// Settled begins inline PTX that need not wait, because it reads only what the kernel before does not write.
	Settled = "/* cugo:settled */ "
	// EarlyCapability is the compute capability that the early form needs.
	EarlyCapability = 90
)

// EntryStart begins each entry in the PTX. All that they share comes before the first.
const EntryStart = "\n.visible .entry "

var target = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\.target sm_(\d+)\b`) })

// EarlyForm returns a module that has only the early form of one entry, or nil if the PTX lacks that.
func EarlyForm(ptx []byte, symbol string) []byte {
	parts := bytes.Split(ptx, []byte(EntryStart))
	i := slices.IndexFunc(parts, func(entry []byte) bool { return bytes.HasPrefix(entry, []byte(symbol+"(")) })
	m := target().FindSubmatch(parts[0])
	if i < 1 || m == nil || !bytes.Contains(parts[i], []byte(EarlyWait)) {
		return nil
	}
	if capability, _ := strconv.Atoi(string(m[1])); capability < EarlyCapability {
		parts[0] = bytes.Replace(parts[0], m[0], []byte(".target sm_90"), 1)
	}
	return slices.Concat(parts[0], []byte(EntryStart), bytes.ReplaceAll(parts[i], []byte(earlyMark), nil))
}
