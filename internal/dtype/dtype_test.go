package dtype

import (
	"reflect"
	"testing"

	"github.com/cugo/cugo/half"
)

func describes[T Element](t *testing.T) {
	got, want := Of[T](), reflect.TypeFor[T]()
	if got == nil || got.String() != want.String() || got.Size != SizeOf[T]() {
		t.Fatalf("%s is %+v", want, got)
	}
	if back := FromData(got.Data); back != got && got != Bool {
		t.Errorf("%s comes back from %s as %s", got, got.Data, back)
	}
}

func TestEachElementHasItsType(t *testing.T) {
	for _, check := range []func(*testing.T){
		describes[bool], describes[int8], describes[int16], describes[int32], describes[int64],
		describes[uint8], describes[uint16], describes[uint32], describes[uint64],
		describes[half.E4M3], describes[half.E5M2], describes[half.Float16], describes[half.BFloat16],
		describes[float32], describes[float64], describes[complex64], describes[complex128],
	} {
		check(t)
	}
}

func TestOtherTypesHaveNone(t *testing.T) {
	type metres float32
	for _, got := range []*Type{Lookup[int](), Lookup[metres](), Lookup[[2]int32](), FromData(-1)} {
		if got != nil {
			t.Errorf("got %s", got)
		}
	}
}
