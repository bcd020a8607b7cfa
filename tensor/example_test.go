package tensor_test

import (
	"fmt"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/tensor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func Example() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	x := must(tensor.Upload(s, []float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0.5}, 2, 2, 3))
	defer x.Close()

	fmt.Println(must(tensor.Sprint(s, x)))
	view := x.Index(0, 1).T()
	fmt.Println(view, must(tensor.Download(s, view)))
	// Output:
	// [[[  1   2   3]
	//   [  4   5   6]]
	//
	//  [[  7   8   9]
	//   [ 10  11 0.5]]]
	// float32(3, 2) strides (1, 3) [7 10 8 11 9 0.5]
}

func ExampleSprint() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	data := make([]int32, 40*50)
	for i := range data {
		data[i] = int32(i)
	}
	x := must(tensor.Upload(s, data, 40, 50))
	defer x.Close()

	fmt.Println(must(tensor.Sprint(s, x)))
	fmt.Println(must(tensor.Sprint(s, x.Index(0, 1).Index(0, 2))), must(tensor.Sprint(s, x.Slice(0, 0, 0))))
	// Output:
	// [[   0    1    2 ...   47   48   49]
	//  [  50   51   52 ...   97   98   99]
	//  [ 100  101  102 ...  147  148  149]
	//  ...
	//  [1850 1851 1852 ... 1897 1898 1899]
	//  [1900 1901 1902 ... 1947 1948 1949]
	//  [1950 1951 1952 ... 1997 1998 1999]]
	// 52 []
}
