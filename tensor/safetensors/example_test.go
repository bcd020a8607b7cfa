package safetensors_test

import (
	"bytes"
	"fmt"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/safetensors"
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
	f := must(safetensors.Open("testdata/sharded"))
	defer f.Close()

	for _, name := range f.Names() {
		info, _ := f.Info(name)
		fmt.Println(name, info.Type, info.Shape)
	}
	weight := must(safetensors.Read[half.BFloat16](s, f, "embed.weight"))
	defer weight.Close()
	fmt.Println(must(tensor.Download(s, weight)))
	// Output:
	// layers.0.bias F32 [2 3]
	// embed.weight BF16 [2 3]
	// head.weight F32 [2 3]
	// [0 2 4 6 8 10]
}

func ExampleWrite() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	weight := must(tensor.Upload(s, []float32{1, 2, 3, 4}, 2, 2))
	defer weight.Close()
	step := must(tensor.Upload(s, []int64{1000}))
	defer step.Close()

	var file bytes.Buffer
	entries := []safetensors.Entry{safetensors.Named("weight", weight.T()), safetensors.Named("step", step)}
	if err := safetensors.Write(s, &file, entries, safetensors.WithMetadata(map[string]string{"format": "pt"})); err != nil {
		panic(err)
	}

	f := must(safetensors.NewSequential(&file))
	defer f.Close()
	fmt.Println(f.Names(), f.Metadata())
	// Output: [step weight] map[format:pt]
}
