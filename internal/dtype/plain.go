package dtype

import (
	"fmt"
	"math"
	"reflect"
	"sync"
	"unsafe"

	"github.com/cugo/cugo/internal/base/fault"
)

// SizeOf returns the size of T.
func SizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// BytesOf returns the bytes of *p.
func BytesOf[T any](p *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), SizeOf[T]()) }

// ByteCount returns the size of n elements of T, if T may live on a GPU.
func ByteCount[T any](n int) (int, error) {
	if err := CheckElem[T](); err != nil {
		return 0, err
	}
	size := SizeOf[T]()
	switch {
	case n < 0:
		return 0, fault.Invalidf("the length %d is negative", n)
	case n > math.MaxInt/2/size: // leaves room for rounding up
		return 0, fault.Invalidf("the size of %d elements of %d bytes overflows", n, size)
	}
	return n * size, nil
}

var elemErrors sync.Map // of reflect.Type to error

// CheckElem fails unless T has a size and is free of Go pointers.
func CheckElem[T any]() error {
	t := reflect.TypeFor[T]()
	if isNumber(t.Kind()) {
		return nil
	}
	cached, ok := elemErrors.Load(t)
	if !ok {
		cached, _ = elemErrors.LoadOrStore(t, checkElem(t))
	}
	err, _ := cached.(error)
	return err
}

func checkElem(t reflect.Type) error {
	if t.Size() == 0 {
		return fault.Invalidf("the element type %s has no size", t)
	}
	if _, err := Pointers(t, func(reflect.Type) bool { return false }); err != nil {
		return fault.Invalidf("the element type %s cannot live on a GPU: %w", t, err)
	}
	return nil
}

func isNumber(k reflect.Kind) bool { return k >= reflect.Bool && k <= reflect.Complex128 }

// Pointers returns the offsets of the pointers in t whose types are allowed. It fails if t
// holds anything else that points to Go memory.
func Pointers(t reflect.Type, allowed func(pointer reflect.Type) bool) (offsets []int, err error) {
	switch kind := t.Kind(); {
	case isNumber(kind):
		return nil, nil
	case kind == reflect.Pointer && allowed(t):
		return []int{0}, nil
	case kind == reflect.Array:
		inner, err := Pointers(t.Elem(), allowed)
		for i := 0; i < t.Len() && inner != nil; i++ {
			for _, offset := range inner {
				offsets = append(offsets, i*int(t.Elem().Size())+offset)
			}
		}
		return offsets, err
	case kind == reflect.Struct:
		for f := range t.Fields() {
			inner, err := Pointers(f.Type, allowed)
			if err != nil {
				return nil, fmt.Errorf("field %s: %w", f.Name, err)
			}
			for _, offset := range inner {
				offsets = append(offsets, int(f.Offset)+offset)
			}
		}
		return offsets, nil
	}
	return nil, fmt.Errorf("the %s points to Go memory", t)
}
