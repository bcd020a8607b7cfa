package npy_test

import (
	"encoding/binary"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
)

func TestMain(m *testing.M) { gt.Main(m) }

// written returns a file that testdata/write.py wrote.
func written(t testing.TB, name string) []byte { return gt.Get(os.ReadFile("testdata/" + name))(t) }

// sample returns the elements of most of those files, whose shape is (2, 3, 4).
func sample[T any](element func(i int) T) []T {
	data := make([]T, 24)
	for i := range data {
		data[i] = element(i)
	}
	return data
}

func times5[T int | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | ~float32 | float64](i int) T {
	return T(5 * i)
}

func holds[T comparable](t *testing.T, s *cuda.Stream, x *tensor.Tensor[T], want []T, shape ...int) {
	t.Helper()
	if got := gt.Get(tensor.Download(s, x))(t); !slices.Equal(got, want) || !slices.Equal(x.Shape(), shape) || !x.IsContiguous() {
		t.Errorf("got %v %v, want %v %v in row-major order", x, got, shape, want)
	}
}

// withHeader returns a file of version 1.0.
func withHeader(text string, data ...byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(text))), []byte(text), data)
}

// pipe hides a reader's length.
type pipe struct{ io.Reader }
