package safetensors_test

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/safetensors"
)

func short[T half.Float](i int) T { return half.From[T](twice[float64](i)) }

func entry[T comparable](t *testing.T, s *cuda.Stream, f *safetensors.File, name string, typ safetensors.Type, element func(int) T) safetensors.Entry {
	t.Helper()
	if info, ok := f.Info(name); !ok || info.Type != typ || !slices.Equal(info.Shape, []int{2, 3}) {
		t.Errorf("%s is %+v", name, info)
	}
	return safetensors.Named(name, holds(t, s, f, name, sample(element), 2, 3))
}

// everyType checks that f has what types.safetensors has, and returns that.
func everyType(t *testing.T, s *cuda.Stream, f *safetensors.File) []safetensors.Entry {
	if got := f.Metadata(); !maps.Equal(got, map[string]string{"größe": `a "b"`}) {
		t.Errorf("the metadata is %q", got)
	}
	return []safetensors.Entry{
		entry(t, s, f, "bool", safetensors.Bool, func(i int) bool { return i%3 == 0 }),
		entry(t, s, f, "int8", safetensors.Int8, twice[int8]),
		entry(t, s, f, "int16", safetensors.Int16, twice[int16]),
		entry(t, s, f, "int32", safetensors.Int32, twice[int32]),
		entry(t, s, f, "int64", safetensors.Int64, twice[int64]),
		entry(t, s, f, "uint8", safetensors.Uint8, twice[uint8]),
		entry(t, s, f, "uint16", safetensors.Uint16, twice[uint16]),
		entry(t, s, f, "uint32", safetensors.Uint32, twice[uint32]),
		entry(t, s, f, "uint64", safetensors.Uint64, twice[uint64]),
		entry(t, s, f, "float8_e4m3fn", safetensors.E4M3, short[half.E4M3]),
		entry(t, s, f, "float8_e5m2", safetensors.E5M2, short[half.E5M2]),
		entry(t, s, f, "float16", safetensors.Float16, short[half.Float16]),
		entry(t, s, f, "bfloat16", safetensors.BFloat16, short[half.BFloat16]),
		entry(t, s, f, "float32", safetensors.Float32, twice[float32]),
		entry(t, s, f, "float64", safetensors.Float64, twice[float64]),
		entry(t, s, f, "complex64", safetensors.Complex64, func(i int) complex64 { return complex(twice[float32](i), float32(-i)) }),
		safetensors.Named("scalar", holds(t, s, f, "scalar", []float32{2.5})),
		safetensors.Named("empty", holds(t, s, f, "empty", []float32{}, 2, 0)),
	}
}

func TestEveryTypeBothWays(t *testing.T) {
	_, s := gt.Open(t)
	f := gt.Own(safetensors.Open("testdata/types.safetensors"))(t)
	entries := everyType(t, s, f)
	var first, second bytes.Buffer
	gt.Do(t, safetensors.Write(s, &first, entries, safetensors.WithMetadata(f.Metadata())))
	everyType(t, s, gt.Own(open(first.Bytes()))(t))

	slices.Reverse(entries)
	if gt.Do(t, safetensors.Write(s, &second, entries, safetensors.WithMetadata(f.Metadata()))); !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Error("the order of the entries changes the file")
	}
	if first.Bytes()[0]%8 != 0 {
		t.Error("the data is not aligned")
	}
}

func TestViews(t *testing.T) {
	_, s := gt.Open(t)
	f := gt.Own(safetensors.Open("testdata/types.safetensors"))(t)
	joined := gt.Own(tensor.Upload(s, make([]int32, 9), 3, 3))(t)
	gt.Do(t, safetensors.ReadTo(s, joined.Slice(1, 1, 3).T(), f, "int32"))
	gt.Refused(t, safetensors.ReadTo(s, joined, f, "int32"), cuda.ErrInvalid, `"int32"`, "(2, 3) in the file, and (3, 3) in the destination")

	var file bytes.Buffer
	gt.Do(t, safetensors.Write(s, &file, []safetensors.Entry{safetensors.Named("t", joined.T()), safetensors.Named("b", joined.Index(0, 2).Broadcast(2, 3))}))
	back := gt.Own(open(file.Bytes()))(t)
	holds(t, s, back, "t", []int32{0, 0, 0, 0, 2, 4, 6, 8, 10}, 3, 3)
	holds(t, s, back, "b", []int32{0, 4, 10, 0, 4, 10}, 2, 3)
}

func TestGoroutinesShareAFile(t *testing.T) {
	dev, _ := gt.Open(t)
	f := gt.Own(safetensors.Open("testdata/types.safetensors"))(t)
	var readers sync.WaitGroup
	for range 4 {
		s := gt.Own(dev.NewStream())(t)
		readers.Go(func() { everyType(t, s, f) })
	}
	readers.Wait()
}

func TestASequentialFileOnlyGoesForward(t *testing.T) {
	_, s := gt.Open(t)
	f := gt.Own(safetensors.NewSequential(bytes.NewBuffer(written(t, "types.safetensors"))))(t)
	holds(t, s, f, "float64", sample(twice[float64]), 2, 3)
	holds(t, s, f, "int8", sample(twice[int8]), 2, 3)
	gt.Refused(t, gt.Err(safetensors.Read[int16](s, f, "int16")), cuda.ErrInvalid, "has passed it")
}

// An allocation of what the header claims would fail for lack of memory.
func TestAHeaderThatClaimsTerabytesIsNotBelieved(t *testing.T) {
	_, s := gt.Open(t)
	file := withHeader(`{"a":{"dtype":"U8","shape":[4000000000000],"data_offsets":[0,4000000000000]},
		"b":{"dtype":"U8","shape":[1],"data_offsets":[4000000000000,4000000000001]}}`, 5<<20)
	gt.Refused(t, gt.Err(open(file)), io.ErrUnexpectedEOF, "4000000000001 bytes, and only 5242880 are there")
	f := gt.Own(safetensors.NewSequential(bytes.NewBuffer(file)))(t)
	gt.Refused(t, gt.Err(safetensors.Read[uint8](s, f, "a")), io.ErrUnexpectedEOF, `"a"`, "4000000000000 bytes, and only 5242880 are there")
	gt.Refused(t, gt.Err(safetensors.Read[uint8](s, f, "b")), io.ErrUnexpectedEOF, "before this tensor")
}

func TestAnUnknownTypeSpoilsOnlyItsTensor(t *testing.T) {
	_, s := gt.Open(t)
	f := gt.Own(open(withHeader(`{"a":{"dtype":"F4","shape":[4],"data_offsets":[0,2]},"b":{"dtype":"U8","shape":[],"data_offsets":[2,3]}}`, 3)))(t)
	holds(t, s, f, "b", []uint8{0})
	gt.Refused(t, gt.Err(safetensors.Read[uint8](s, f, "a")), cuda.ErrInvalid, `"F4", which is not supported`)
}

func TestBadArguments(t *testing.T) {
	_, s := gt.Open(t)
	f := gt.Get(safetensors.Open("testdata/sharded"))(t)
	x := gt.Own(tensor.Alloc[float32](s, 2))(t)
	var out bytes.Buffer
	write := func(e safetensors.Entry, opts ...safetensors.Option) error {
		return safetensors.Write(s, &out, []safetensors.Entry{safetensors.Named("x", x), e}, opts...)
	}
	for want, err := range map[string]error{
		"holds half.BFloat16 (BF16), not float32": gt.Err(safetensors.Read[float32](s, f, "embed.weight")),
		`has 3, such as ["head.weight"]`:          gt.Err(safetensors.Read[float32](s, f, "model.head.weight")),
		"file is nil":                             gt.Err(safetensors.Read[float32](s, nil, "a")),
		"the destination":                         safetensors.ReadTo[float32](s, nil, f, "head.weight"),
		"reader is nil":                           gt.Err(safetensors.NewSequential(nil)),
		"writer is nil":                           safetensors.Write(s, nil, nil),
		"stream is nil":                           safetensors.Write(nil, &out, nil),
		`two tensors are named "x"`:               write(safetensors.Named("x", x)),
		"kept for the metadata":                   write(safetensors.Named("__metadata__", x)),
		`name "\xff" is not UTF-8`:                write(safetensors.Named("\xff", x)),
		`metadata "k" is not UTF-8`:               write(safetensors.Named("y", x), safetensors.WithMetadata(map[string]string{"k": "\xff"})),
		"entry 1 was not made by Named":           write(safetensors.Entry{}),
		`"y": the tensor is nil`:                  write(safetensors.Named[float32]("y", nil)),
		"no type for complex128":                  write(safetensors.Named("y", gt.Own(tensor.Alloc[complex128](s))(t))),
		"is not positive":                         safetensors.WriteShards(s, t.TempDir(), 0, nil),
	} {
		gt.Refused(t, err, cuda.ErrInvalid, want)
	}
	if out.Len() > 0 {
		t.Errorf("a refused call wrote %q", out.Bytes())
	}
	gt.Do(t, f.Close(), f.Close())
	gt.Refused(t, gt.Err(safetensors.Read[float32](s, f, "head.weight")), cuda.ErrClosed)
}
