package npy_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"reflect"
	"testing"
	"testing/iotest"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/npy"
)

// agrees reads a NumPy file, and checks that writing the tensor gives the same bytes.
func agrees[T comparable](t *testing.T, s *cuda.Stream, name string, want []T, shape ...int) {
	t.Helper()
	file := written(t, name)
	x := gt.Own(npy.Read[T](s, bytes.NewReader(file)))(t)
	holds(t, s, x, want, shape...)
	var ours bytes.Buffer
	if gt.Do(t, npy.Write(s, &ours, x)); !bytes.Equal(ours.Bytes(), file) {
		t.Errorf("%s is\n%q, and ours\n%q", name, file, ours.Bytes())
	}
}

func checkType[T comparable](t *testing.T, name npy.Type, element func(int) T) {
	t.Run(reflect.TypeFor[T]().String(), func(t *testing.T) {
		_, s := gt.Open(t)
		agrees(t, s, string(name)+".npy", sample(element), 2, 3, 4)

		a := gt.Own(npy.OpenArchive("testdata/compressed.npz"))(t)
		want := npy.Header{Type: name, Shape: []int{2, 3, 4}, Fortran: true, BigEndian: reflect.TypeFor[T]().Size() > 1}
		if h := gt.Get(a.Header(string(name)))(t); !reflect.DeepEqual(h, want) {
			t.Errorf("the header is %+v, want %+v", h, want)
		}
		holds(t, s, gt.Own(npy.ReadEntry[T](s, a, string(name)))(t), sample(element), 2, 3, 4)
	})
}

func TestEveryTypeInEveryOrder(t *testing.T) {
	type metres float32
	checkType(t, npy.Bool, func(i int) bool { return i%3 == 0 })
	checkType(t, npy.Int8, times5[int8])
	checkType(t, npy.Int16, times5[int16])
	checkType(t, npy.Int32, times5[int32])
	checkType(t, npy.Int64, times5[int64])
	checkType(t, npy.Int64, times5[int])
	checkType(t, npy.Uint8, times5[uint8])
	checkType(t, npy.Uint16, times5[uint16])
	checkType(t, npy.Uint32, times5[uint32])
	checkType(t, npy.Uint64, times5[uint64])
	checkType(t, npy.Float16, func(i int) half.Float16 { return half.From[half.Float16](times5[float64](i)) })
	checkType(t, npy.Float32, times5[float32])
	checkType(t, npy.Float32, times5[metres])
	checkType(t, npy.Float64, times5[float64])
	checkType(t, npy.Complex64, func(i int) complex64 { return complex(times5[float32](i), float32(-i)) })
	checkType(t, npy.Complex128, func(i int) complex128 { return complex(times5[float64](i), float64(-i)) })
}

func TestShapes(t *testing.T) {
	_, s := gt.Open(t)
	agrees(t, s, "scalar.npy", []float32{2.5})
	agrees(t, s, "vector.npy", []float32{1, 2, 3}, 3)
	agrees(t, s, "empty.npy", []float32{}, 2, 0, 3)
}

func TestAViewIsWrittenInRowMajorOrder(t *testing.T) {
	_, s := gt.Open(t)
	x := gt.Own(tensor.Upload(s, sample(times5[float32]), 2, 3, 4))(t)
	var ours bytes.Buffer
	if gt.Do(t, npy.Write(s, &ours, x.Slice(1, 1, 3).Step(2, 2).Permute(2, 0, 1))); !bytes.Equal(ours.Bytes(), written(t, "view.npy")) {
		t.Errorf("got %q", ours.Bytes())
	}
}

func TestArraysOfEachVersionFollowOneAnother(t *testing.T) {
	_, s := gt.Open(t)
	all := bytes.Join([][]byte{written(t, "float32.npy"), written(t, "version2.npy"), written(t, "version3.npy")}, nil)
	out, in, err := os.Pipe() // It has a Seek method, which fails.
	gt.Do(t, err, gt.Err(in.Write(all)), in.Close())
	defer out.Close()
	for _, r := range []io.Reader{bytes.NewReader(all), iotest.OneByteReader(bytes.NewReader(all)), iotest.DataErrReader(bytes.NewReader(all)), out} {
		for range 3 {
			holds(t, s, gt.Own(npy.Read[float32](s, r))(t), sample(times5[float32]), 2, 3, 4)
		}
		gt.Refused(t, gt.Err(npy.Read[float32](s, r)), io.EOF, "no more arrays")
	}
}

func TestAnyByteButZeroIsTrue(t *testing.T) {
	_, s := gt.Open(t)
	x := gt.Own(npy.Read[bool](s, bytes.NewReader(withHeader("{'descr':'|b1','fortran_order':False,'shape':(3,)}", 0, 2, 255))))(t)
	gt.Holds(t, s, gt.Get(cuda.Cast[uint8](gt.Get(x.Buffer())(t)))(t), 0, 1, 1)
}

func TestEveryTruncationIsNamed(t *testing.T) {
	_, s := gt.Open(t)
	file := written(t, "version2.npy")
	for n := 1; n < len(file); n++ {
		for _, r := range []io.Reader{bytes.NewReader(file[:n]), pipe{bytes.NewReader(file[:n])}} {
			_, err := npy.Read[float32](s, r)
			gt.Refused(t, err, io.ErrUnexpectedEOF, "npy.Read", "truncated")
			if !errors.Is(err, cuda.ErrInvalid) || errors.Is(err, io.EOF) {
				t.Fatalf("%v matches the wrong errors", err)
			}
		}
	}
}

// An allocation of what the header claims would fail for lack of memory.
func TestAHeaderThatClaimsTerabytesIsNotBelieved(t *testing.T) {
	_, s := gt.Open(t)
	file := withHeader("{'descr':'<f4','fortran_order':False,'shape':(1000000,1000000)}", make([]byte, 5<<20)...)
	for _, r := range []io.Reader{bytes.NewReader(file), pipe{bytes.NewReader(file)}} {
		gt.Refused(t, gt.Err(npy.Read[float32](s, r)), io.ErrUnexpectedEOF, "(1000000, 1000000) takes 4000000000000 bytes, and only 5242880 are there")
	}
}

func TestBadArguments(t *testing.T) {
	_, s := gt.Open(t)
	file := func() io.Reader { return bytes.NewReader(written(t, "float32.npy")) }
	x := gt.Own(tensor.Alloc[float32](s, 2))(t)
	var out bytes.Buffer
	for want, err := range map[string]error{
		"holds float32, not float64":       gt.Err(npy.Read[float64](s, file())),
		"holds float32, not int32":         gt.Err(npy.Read[int32](s, file())),
		"[2]float32 is not a number":       gt.Err(npy.Read[[2]float32](s, file())),
		"reader is nil":                    gt.Err(npy.Read[float32](s, nil)),
		"stream is nil":                    npy.Write(nil, &out, x),
		"writer is nil":                    npy.Write(s, nil, x),
		"tensor is nil":                    npy.Write[float32](s, &out, nil),
		"axis 3":                           npy.Write(s, &out, x.Index(3, 0)),
		"has no type for half.BFloat16":    npy.Write(s, &out, gt.Own(tensor.Alloc[half.BFloat16](s, 2))(t)),
		"shape (-1) has a negative extent": gt.Err(npy.ReadData[float32](s, file(), npy.Header{Type: npy.Float32, Shape: []int{-1}})),
	} {
		gt.Refused(t, err, cuda.ErrInvalid, want)
	}
	_, err := graph.Capture(s, func(s *cuda.Stream) error { return npy.Write(s, &out, x) })
	gt.Refused(t, err, cuda.ErrCapturing, "npy.Write")
	if out.Len() > 0 {
		t.Errorf("a refused call wrote %q", out.Bytes())
	}
}

func TestAReadersErrorIsPassedOn(t *testing.T) {
	_, s := gt.Open(t)
	broken := errors.New("the disk is on fire")
	for _, n := range []int{0, 9, 50, 150} {
		r := io.MultiReader(bytes.NewReader(written(t, "float32.npy")[:n]), iotest.ErrReader(broken))
		gt.Refused(t, gt.Err(npy.Read[float32](s, r)), broken)
	}
}

func TestAScopeOwnsTheResultAndStopsAtAnError(t *testing.T) {
	_, s := gt.Open(t)
	sc := s.NewScope()
	x := gt.Get(npy.Read[float32](sc.Stream(), bytes.NewReader(written(t, "vector.npy"))))(t)
	_, _ = npy.Read[float32](sc.Stream(), bytes.NewReader(written(t, "int8.npy")))
	gt.Refused(t, sc.Err(), cuda.ErrInvalid, "npy.Read: the file holds int8")
	_ = sc.Close()
	gt.Refused(t, gt.Err(tensor.Download(s, x)), cuda.ErrClosed)
}
