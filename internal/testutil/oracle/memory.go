package oracle

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/cugo/cugo/cuda"
)

// A View is an argument for a slice or a pointer. Each launch works on a copy of its memory.
type View[T any] struct {
	whole      *[]T
	start, end int
}

// Of returns a view of new memory that starts with these elements.
func Of[T any](elements []T) View[T] { return View[T]{&elements, 0, len(elements)} }

// Zeros returns a view of new memory with n zeros.
func Zeros[T any](n int) View[T] { return Of(make([]T, n)) }

// Slice returns a view of a part of the same memory.
func (v View[T]) Slice(i, j int) View[T] { return View[T]{v.whole, v.start + i, v.start + j} }

func (v View[T]) String() string {
	return fmt.Sprintf("%p[%d:%d]", v.whole, v.start, v.end)
}

// A view is a View of any type.
type view interface {
	// bind returns the argument for each side. It adds the view's memory to those of the launch.
	bind(s *cuda.Stream, memories map[any]memory, param reflect.Kind) (host, device any, err error)
}

func (v View[T]) bind(s *cuda.Stream, memories map[any]memory, param reflect.Kind) (host, device any, err error) {
	m, ok := memories[v.whole].(*copies[T])
	if !ok {
		m = &copies[T]{host: slices.Clone(*v.whole)}
		if m.device, err = cuda.Upload(s, m.host); err != nil {
			return nil, nil, err
		}
		memories[v.whole] = m
	}
	device, err = m.device.Slice(v.start, v.end)
	switch elements := m.host[v.start:v.end:v.end]; {
	case param == reflect.Slice:
		return elements, device, err
	case len(elements) > 0:
		return &elements[0], device, err
	}
	return (*T)(nil), cuda.Null[T](), err
}

// A memory has a copy on the host and one on the device.
type memory interface {
	compare(s *cuda.Stream) error
	Close() error
}

type copies[T any] struct {
	host   []T
	device *cuda.Buffer[T]
}

func (c *copies[T]) Close() error { return c.device.Close() }

func (c *copies[T]) compare(s *cuda.Stream) error {
	got, err := cuda.Download(s, c.device)
	if err != nil || bytesOf(got) == bytesOf(c.host) {
		return err
	}
	return Same(got, c.host)
}

func bytesOf[T any](s []T) string {
	return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}
