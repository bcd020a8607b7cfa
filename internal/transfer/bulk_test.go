package transfer

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestBulkCopyIsCopy(t *testing.T) {
	src := make([]byte, 80<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	for _, size := range []int{0, 1, 63, 16<<10 - 1, 16 << 10, 16<<10 + 63, 64<<10 + 5} {
		for offset := range 70 {
			for _, extra := range [][2]int{{0, 0}, {9, 0}, {0, 9}} {
				got, want, from := make([]byte, len(src)), make([]byte, len(src)), src[offset%17:][:size+extra[0]]
				bulkCopy(got[offset:][:size+extra[1]], from)
				if copy(want[offset:][:size+extra[1]], from); !bytes.Equal(got, want) {
					t.Fatalf("%d bytes at offset %d, with %v to spare, differ", size, offset, extra)
				}
			}
		}
	}
}
