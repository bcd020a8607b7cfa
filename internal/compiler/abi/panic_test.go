package abi

import (
	"fmt"
	"math"
	"testing"
	"unsafe"
)

func recovered(f func()) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	f()
	return ""
}

func TestMessagesAreGosOwn(t *testing.T) {
	signed := Site{Text: "runtime error: index out of range [{x}] with length {y}", Numbers: true, Negative: "runtime error: index out of range [{x}]"}
	unsigned, three := signed, make([]int, 3)
	unsigned.Unsigned = true
	for _, i := range []int64{3, math.MaxInt64, -1, math.MinInt64} {
		if got, want := signed.Message(uint64(i), 3), recovered(func() { three[i]++ }); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got, want := unsigned.Message(uint64(i), 3), recovered(func() { three[uint64(i)]++ }); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := (&Site{Text: "no {x} here"}).Message(1, 2); got != "no {x} here" {
		t.Errorf("a site without numbers gives %q", got)
	}
}

// Compiled kernels have these numbers built in, and so has internal/core/handover.ptx.
func TestTheRecordKeepsItsLayout(t *testing.T) {
	var r Record
	got := [...]uintptr{unsafe.Offsetof(r.Site), unsafe.Offsetof(r.Ticket), unsafe.Offsetof(r.X), unsafe.Offsetof(r.Block), unsafe.Sizeof(r), Claimed, Full}
	if want := [...]uintptr{4, 8, 16, 32, 56, 1, 2}; got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}
