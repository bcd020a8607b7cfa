package npy_test

import (
	"bytes"
	"fmt"
	"os"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/npy"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func Example() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	x := must(tensor.Upload(s, []float32{1, 2, 3, 4, 5, 6}, 2, 3))
	defer x.Close()

	var file bytes.Buffer
	check(npy.Write(s, &file, x.T()))
	y := must(npy.Read[float32](s, &file))
	defer y.Close()
	fmt.Println(y, must(tensor.Download(s, y)))
	// Output: float32(3, 2) [1 4 2 5 3 6]
}

func ExampleReadHeader() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	file := must(os.Open("testdata/vector.npy"))
	defer file.Close()

	h := must(npy.ReadHeader(file))
	fmt.Println(h.Type, h.Shape)
	if h.Type == npy.Float32 {
		x := must(npy.ReadData[float32](s, file, h))
		defer x.Close()
		fmt.Println(must(tensor.Sprint(s, x)))
	}
	// Output:
	// float32 [3]
	// [1 2 3]
}

func ExampleArchive() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	x := must(tensor.Upload(s, []int32{1, 2, 3, 4}, 2, 2))
	defer x.Close()

	var file bytes.Buffer
	w := npy.NewArchiveWriter(&file, npy.WithCompression())
	check(npy.WriteEntry(s, w, "matrix", x))
	check(npy.WriteEntry(s, w, "diagonal", x.Diagonal(0, 1)))
	check(w.Close())

	a := must(npy.NewArchive(bytes.NewReader(file.Bytes()), int64(file.Len())))
	defer a.Close()
	diagonal := must(npy.ReadEntry[int32](s, a, "diagonal"))
	defer diagonal.Close()
	fmt.Println(a.Names(), must(tensor.Download(s, diagonal)))
	// Output: [matrix diagonal] [1 4]
}
