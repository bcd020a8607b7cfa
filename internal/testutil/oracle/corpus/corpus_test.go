package corpus

import (
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/oracle"
)

// A suite shares one module between the tests, since it is slow to load.
type suite struct {
	*Kernels
	stream *cuda.Stream
}

func TestAgainstGo(t *testing.T) {
	dev, stream := gputest.Open(t)
	s := suite{gputest.Own(LoadKernels(dev))(t), stream}
	t.Run("integers", s.integers)
	t.Run("floats", s.floats)
	t.Run("language", s.language)
	t.Run("library", s.library)
	t.Run("math", s.math)
	t.Run("parameters", s.parameters)
	t.Run("slices in a struct", s.slicesInStruct)
	t.Run("faults", s.faults)
	t.Run("unchecked", s.unchecked)
	t.Run("panic before others wait", s.panicBeforeOthersWait)
	t.Run("far elements", s.farElements)
}

// compare fails the test if a launch differs from plain Go, and returns how many threads panicked.
func (s suite) compare(t *testing.T, kernel *cuda.Kernel, f any, config cuda.LaunchConfig, args ...any) (panics int) {
	t.Helper()
	return len(gputest.Get(oracle.Compare(s.stream, kernel, f, config, args...))(t).Panics)
}

// each gives one pair to each thread of a kernel that never panics.
func each[R, T any](t *testing.T, s suite, kernel *cuda.Kernel, f func([]R, []pair[T]), in []pair[T]) {
	t.Run(kernel.Name(), func(t *testing.T) {
		const threads = 32
		for len(in)%threads != 0 {
			in = append(in, in[0])
		}
		result, err := oracle.Compare(s.stream, kernel, f, cuda.Blocks(len(in)/threads, threads), oracle.Zeros[R](len(in)), oracle.Of(in))
		if err != nil {
			for i := range in {
				if _, err := oracle.Compare(s.stream, kernel, f, oneThread, oracle.Zeros[R](1), oracle.Of(in[i:i+1])); err != nil {
					t.Fatalf("for %v: %v", in[i], err)
				}
			}
			t.Fatal(err)
		}
		for at, p := range result.Panics {
			t.Fatalf("%v panics in plain Go too: %s", in[at.Block.X*threads+at.Thread.X], p.Message)
		}
	})
}

func (s suite) integers(t *testing.T) {
	k := s.Untyped
	each(t, s, k.Ints, integers[int], integerPairs[int]())
	each(t, s, k.Int8s, integers[int8], integerPairs[int8]())
	each(t, s, k.Int16s, integers[int16], integerPairs[int16]())
	each(t, s, k.Int32s, integers[int32], integerPairs[int32]())
	each(t, s, k.Int64s, integers[int64], integerPairs[int64]())
	each(t, s, k.Uints, integers[uint], integerPairs[uint]())
	each(t, s, k.Uint8s, integers[uint8], integerPairs[uint8]())
	each(t, s, k.Uint16s, integers[uint16], integerPairs[uint16]())
	each(t, s, k.Uint32s, integers[uint32], integerPairs[uint32]())
	each(t, s, k.Uint64s, integers[uint64], integerPairs[uint64]())
	each(t, s, k.Uintptrs, integers[uintptr], integerPairs[uintptr]())
	each(t, s, k.Folded, folded, integerPairs[int]())
	each(t, s, k.Booleans, booleans, integerPairs[int]())
}

func (s suite) floats(t *testing.T) {
	k := s.Untyped
	each(t, s, k.Rounded32, rounded[float32], floatPairs[float32]())
	each(t, s, k.Rounded64, rounded[float64], floatPairs[float64]())
	each(t, s, k.Float16s, halves[half.Float16], floatPairs[float64]())
	each(t, s, k.BFloat16s, halves[half.BFloat16], floatPairs[float64]())
	each(t, s, k.E4M3s, halves[half.E4M3], floatPairs[float64]())
	each(t, s, k.E5M2s, halves[half.E5M2], floatPairs[float64]())
	each(t, s, k.Float32s, floats[float32], floatPairs[float32]())
	each(t, s, k.Float64s, floats[float64], floatPairs[float64]())
	t.Run("complex", func(t *testing.T) {
		oracle.NeedUnfusedHost(t)
		each(t, s, k.Complex64s, complexes[complex64], complexPairs[complex64]())
		each(t, s, k.Complex128s, complexes[complex128], complexPairs[complex128]())
	})
}

func (s suite) language(t *testing.T) {
	k, in := s.Untyped, integerPairs[int]()
	each(t, s, k.Assignments, assignments, in)
	each(t, s, k.Switches, switches, in)
	each(t, s, k.Jumps, jumps, in)
	each(t, s, k.Ranges, ranges, in)
	each(t, s, k.LoopVariables, loopVariables, in)
	each(t, s, k.Iterators, iterators, in)
	each(t, s, k.Structs, structs, in)
	each(t, s, k.Arrays, arrays, in[:len(in)/8])
	each(t, s, k.Pointers, pointers, in)
	each(t, s, k.Reslicing, reslicing, in)
	each(t, s, k.Builtins, builtins, in)
	each(t, s, k.Texts, texts, in)
	each(t, s, k.Methods, methods, in)
	each(t, s, k.Results, results, in)
	each(t, s, k.Closures, closures, in)
	each(t, s, k.Generics, generics, in)
	each(t, s, k.Interfaces, interfaces, in)
	each(t, s, k.Findings, findings, in)
	each(t, s, k.Tables, tables, in)
	each(t, s, k.DynamicTables, dynamicTables, in)
}

func (s suite) library(t *testing.T) {
	k, in := s.Untyped, integerPairs[int]()
	each(t, s, k.BitCounts, bitCounts, in)
	each(t, s, k.WideArithmetic, wideArithmetic, in)
	each(t, s, k.Searches, searches, in)
	each(t, s, k.Encodings, encodings, in)
	each(t, s, k.RandomNumbers, randomNumbers, in)
}

func (s suite) math(t *testing.T) {
	k := s.Untyped
	each(t, s, k.ExactMath, exactMath, floatPairs[float64]())
	oracle.NeedUnfusedHost(t)
	// The assembly for Log is wrong for subnormal numbers, so there are none here.
	each(t, s, k.ElementaryMath, elementaryMath, pairs(signed[float64](1e-300, 1e-9, 0.1, 0.5, 0.75, 1, 1.5, 2, 3, 10.25, 45, 700, 1e5, 1e9, 1e22, 1e300)...))
}
