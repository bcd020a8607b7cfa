package dtype

import (
	"testing"
	"unsafe"
)

func TestScalarsAreAligned(t *testing.T) {
	var kept []*Scalars
	for range 100 {
		kept = append(kept, new(Scalars))
	}
	for _, s := range kept {
		if addr := uintptr(unsafe.Pointer(&s[1])); addr%16 != 0 {
			t.Fatalf("a scalar is at %#x", addr)
		}
	}
}
