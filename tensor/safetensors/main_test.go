package safetensors_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/safetensors"
)

func TestMain(m *testing.M) { gt.Main(m) }

// written returns a file that testdata/write.py wrote.
func written(t testing.TB, name string) []byte { return gt.Get(os.ReadFile("testdata/" + name))(t) }

// sample returns the elements of most tensors in those files, whose shape is (2, 3).
func sample[T any](element func(i int) T) []T {
	data := make([]T, 6)
	for i := range data {
		data[i] = element(i)
	}
	return data
}

func twice[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64](i int) T {
	return T(2 * i)
}

// holds reads a tensor and checks it.
func holds[T comparable](t *testing.T, s *cuda.Stream, f *safetensors.File, name string, want []T, shape ...int) *tensor.Tensor[T] {
	t.Helper()
	x := gt.Own(safetensors.Read[T](s, f, name))(t)
	if got := gt.Get(tensor.Download(s, x))(t); !slices.Equal(got, want) || !slices.Equal(x.Shape(), shape) {
		t.Errorf("%s is %v %v, want %v %v", name, x, got, shape, want)
	}
	return x
}

func withHeader(text string, dataBytes int) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), []byte(text), make([]byte, dataBytes))
}

func open(file []byte) (*safetensors.File, error) {
	return safetensors.NewFile(bytes.NewReader(file), int64(len(file)))
}
