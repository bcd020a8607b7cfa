package conformance

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/sim/fp"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/nvrtc"
	"github.com/cugo/cugo/sim"
)

// An array is an argument in device memory.
type array struct {
	n, size int
	format  fp.Format // zero for integers
	random  bool      // floats between -1 and 1, or any bits; otherwise zeros
	checked bool
}

func ints(size, n int) array { return array{n: n, size: size, random: true} }

func floats(n int) array { return array{n: n, size: 4, format: fp.Single, random: true} }

func doubles(n int) array { return array{n: n, size: 8, format: fp.Double, random: true} }

func inOut(a array) array {
	a.checked = true
	return a
}

func out(a array) array {
	a.random = false
	return inOut(a)
}

func scratch(bytes int) array { return array{n: bytes, size: 1} }

func (a array) initial(g *generator) (data []byte) {
	for range a.n {
		var value uint64
		switch {
		case !a.random:
		case a.format == fp.Format{}:
			value = g.next()
		default:
			value = a.format.Round(g.unit(), fp.Nearest)
		}
		data = append(data, binary.LittleEndian.AppendUint64(nil, value)[:a.size]...)
	}
	return data
}

// A kernelCase is one launch. Its results are exact unless it has a tolerance.
type kernelCase struct {
	name string
	cfg  cuda.LaunchConfig
	args []any
	tolerance
}

func line(blocks, threads int) cuda.LaunchConfig {
	return box(cuda.Dim3{X: blocks}, cuda.Dim3{X: threads})
}

func plane(gridX, gridY, x, y int) cuda.LaunchConfig {
	return box(cuda.Dim3{X: gridX, Y: gridY}, cuda.Dim3{X: x, Y: y})
}

func box(grid, block cuda.Dim3) cuda.LaunchConfig { return cuda.LaunchConfig{Grid: grid, Block: block} }

func shared(cfg cuda.LaunchConfig, bytes int) cuda.LaunchConfig {
	cfg.SharedBytes = bytes
	return cfg
}

// exact returns a case in which a Go int stands for a C int.
func exact(name string, cfg cuda.LaunchConfig, args ...any) kernelCase {
	return kernelCase{name: name, cfg: cfg, args: args}
}

func within(tol tolerance, c kernelCase) kernelCase {
	c.tolerance = tol
	return c
}

type affine struct {
	shift   int8
	factors [5]int16
	offset  float64
	negate  bool
}

var someAffine = affine{-7, [5]int16{3, -100, 25, 7, 1000}, 0.1, true}

// The tolerances of library functions are the largest errors that the CUDA
// programming guide lists for them.
var kernelCases = map[string][]kernelCase{
	"reductions": {
		exact("sum_shared", line(4, 256), ints(4, 1000), 1000, out(ints(4, 4))),
		exact("dot_shuffle", line(3, 96), doubles(1000), doubles(1000), 1000, out(doubles(3))),
		exact("sum_last_block", shared(line(20, 50), 200), floats(990), 990, scratch(80), scratch(4), out(floats(1))),
		exact("argmax", line(4, 256), floats(1000), 1000, out(ints(8, 1))),
		exact("min_by_cas", line(4, 128), doubles(500), 500, out(doubles(1))),
		exact("kahan", line(1, 7), floats(1000), 1000, out(floats(7))),
		exact("scan_hillis_steele", shared(line(2, 200), 1600), ints(4, 400), out(ints(4, 400))),
		exact("scan_blelloch", line(1, 256), floats(512), out(floats(512)), 512),
		exact("scan_chained", line(40, 32), ints(4, 1280), out(ints(4, 1280)), scratch(320), scratch(4)),
		exact("histogram_shared", line(5, 96), ints(1, 10000), 10000, out(ints(4, 256))),
		exact("histogram_weighted", line(4, 256), floats(1000), ints(1, 1000), 1000, out(floats(16)), out(doubles(16))),
		exact("every_atomic", line(3, 100), ints(4, 300), inOut(ints(4, 4)), out(ints(4, 8)), inOut(ints(8, 2))),
	},
	"arrays": {
		exact("matmul_tiled", plane(3, 2, 16, 16), floats(30*50), floats(50*37), out(floats(30*37)), 30, 37, 50),
		exact("matmul_registers", plane(1, 1, 8, 8), doubles(1024), doubles(1024), out(doubles(1024))),
		exact("matmul_int8", plane(1, 1, 12, 10), ints(4, 90), ints(4, 108), out(ints(4, 120)), 9),
		exact("transpose", plane(2, 3, 32, 8), ints(2, 70*45), out(ints(2, 70*45)), 70, 45),
		exact("saxpy_vectors", line(2, 64), float32(1.7), floats(400), inOut(floats(400)), 100),
		exact("convolve", shared(line(5, 64), 280), floats(300), out(floats(300)), 300, 3),
		exact("heat_3d", box(cuda.Dim3{X: 2, Y: 3, Z: 4}, cuda.Dim3{X: 8, Y: 4, Z: 3}), doubles(1331), out(doubles(1331)), 11),
		exact("life", plane(1, 1, 32, 32), ints(1, 1024), out(ints(1, 1024)), 6),
		exact("sobel", plane(2, 2, 16, 12), ints(4, 30*20), out(ints(4, 30*20)), 30, 20),
		exact("mandelbrot", plane(4, 4, 8, 8), out(ints(4, 1024)), 32),
		exact("edit_distance", line(1, 40), ints(1, 40*25), ints(1, 40*25), out(ints(4, 40)), 25),
	},
	"sorts": {
		exact("sort_bitonic", line(1, 512), inOut(floats(512))),
		exact("sort_odd_even", line(1, 50), inOut(ints(8, 99)), 99),
		exact("sort_radix_warp", plane(1, 1, 32, 4), inOut(ints(4, 128))),
		exact("sort_recursive", line(1, 40), inOut(ints(2, 320))),
		exact("binary_search", line(1, 100), ints(4, 100), out(ints(4, 100)), 70000),
		exact("compact", line(1, 128), ints(4, 128), out(ints(4, 128)), out(ints(4, 2))),
		exact("warp_functions", line(1, 64), ints(4, 64), out(ints(4, 64*18))),
		exact("divergent_shuffle", line(1, 64), ints(4, 64), out(ints(4, 128))),
		exact("spin_lock", line(2, 40), ints(4, 80), scratch(4), out(ints(4, 1))),
		exact("early_exit", line(1, 128), ints(4, 128), out(ints(4, 128)), 45),
		exact("producer_consumer", line(1, 96), ints(4, 128), out(ints(4, 128))),
	},
	"integers": {
		exact("modular_power", line(1, 33), ints(8, 66), out(ints(8, 33)), uint64(1<<64-59)),
		exact("polynomial_mod", line(1, 64), ints(8, 50), 50, out(ints(8, 64))),
		exact("multiword", line(1, 64), ints(4, 256), out(ints(4, 256))),
		exact("gcd_and_division", line(1, 128), ints(8, 256), out(ints(8, 768))),
		exact("collatz", line(1, 64), ints(4, 64), out(ints(2, 64))),
		exact("hash_bytes", line(1, 48), ints(1, 48*37), 37, out(ints(8, 48)), out(ints(4, 48))),
		exact("sha1_block", line(1, 40), ints(4, 640), out(ints(4, 200))),
		exact("xoshiro", line(1, 64), uint64(42), out(doubles(512))),
		exact("hash_table", line(1, 256), ints(4, 256), out(ints(4, 256))),
		exact("bit_functions", line(1, 128), ints(8, 128), out(ints(8, 128*30))),
	},
	"floats": {
		exact("rounded_floats", line(1, 64), floats(192), out(floats(64*45))),
		exact("rounded_doubles", line(1, 64), doubles(192), out(doubles(64*38))),
		exact("formulas_in_floats", line(1, 32), floats(32*12), out(floats(32*16))),
		exact("formulas_in_doubles", line(1, 32), doubles(32*12), out(doubles(32*16))),
		exact("lorenz", line(1, 40), inOut(floats(120)), 21),
		exact("gaussian_elimination", line(1, 19), inOut(doubles(19*19)), 19),
		within(ulps32(4), exact("elementary_floats", line(1, 32), floats(32), out(floats(32*28)))),
		within(ulps64(2), exact("elementary_doubles", line(1, 32), doubles(32), out(doubles(32*28)))),
		within(ulps32(9), exact("special_floats", line(1, 32), floats(32), out(floats(32*8)))),
		within(ulps64(10), exact("special_doubles", line(1, 32), doubles(32), out(doubles(32*4)))),
		within(tolerance{0x1p-21, 0x1p-21}, exact("fast_intrinsics", line(1, 32), floats(32), out(floats(32*7)))),
		within(ulps32(4), exact("softmax", line(2, 64), inOut(floats(300)), 150)),
		within(tolerance{0x1p-21, 0x1p-22}, exact("layer_norm_gelu", line(2, 96), inOut(floats(192)))),
		within(tolerance{0, 0x1p-23}, exact("gravity", line(1, 50), floats(200), out(floats(150)), 50)),
		within(tolerance{0, 0x1p-50}, exact("black_scholes", line(1, 64), doubles(128), out(doubles(64)))),
		exact("fft", line(1, 64), inOut(floats(256))),
	},
	"halves": {
		exact("half_arithmetic", line(1, 64), floats(192), out(floats(64*14))),
		exact("bfloat_arithmetic", line(1, 64), floats(192), out(floats(64*14))),
		exact("half_formulas", line(1, 32), floats(192), out(floats(128))),
		exact("paired_dot", line(1, 32), floats(400), floats(400), 200, out(floats(192))),
		within(tolerance{0x1p-7, 0}, exact("half_functions", line(1, 32), floats(32), out(floats(32*11)))),
		exact("half_atomics", line(1, 200), ints(1, 200), out(ints(2, 6)), out(ints(4, 3)), out(ints(2, 8))),
		exact("quantize_fp8", line(1, 256), floats(256), out(ints(1, 512)), out(floats(512))),
	},
	"language": {
		exact("struct_parameters", line(1, 40), someAffine, int8(-5), ints(4, 40), out(doubles(40))),
		exact("grid_constant", line(1, 40), someAffine, out(ints(4, 40))),
		exact("recursion", line(1, 64), out(ints(4, 64))),
		exact("function_pointers", line(1, 40), ints(2, 40), out(ints(4, 40))),
		exact("virtual_calls", line(1, 40), floats(40), out(floats(40))),
		exact("generic_addresses", line(1, 40), ints(4, 4), out(ints(4, 40))),
		exact("bytecode", line(1, 64), ints(1, 60), 60, out(ints(4, 64))),
		exact("linked_list", line(1, 40), out(ints(4, 40))),
		exact("bit_fields", line(1, 40), ints(4, 160), out(ints(4, 160))),
	},
	"libraries": {
		exact("tiles", line(1, 64), ints(4, 64), out(ints(4, 64))),
		exact("grid_rotate", cuda.LaunchConfig{Grid: cuda.Dim3{X: 12}, Block: cuda.Dim3{X: 40}, Cooperative: true}, inOut(ints(4, 480)), 3),
		exact("standard_atomics", line(3, 64), ints(4, 192), out(ints(4, 2))),
	},
}

func (c kernelCase) run(t *testing.T, s *cuda.Stream, m *cuda.Module) (results []result) {
	t.Helper()
	g, args, buffers := generator(len(c.name)), slices.Clone(c.args), map[int]*cuda.Buffer[byte]{}
	for i, arg := range args {
		switch arg := arg.(type) {
		case int:
			args[i] = int32(arg)
		case array:
			buffers[i] = gt.Own(cuda.Upload(s, arg.initial(&g)))(t)
			args[i] = buffers[i].Raw() // An address has no element type to check.
		}
	}
	gt.Do(t, gt.Get(m.Kernel(c.name))(t).Launch(s, c.cfg, args...))
	for i, arg := range c.args {
		if a, ok := arg.(array); ok && a.checked {
			results = append(results, result{data: gt.Get(cuda.Download(s, buffers[i]))(t), size: a.size, format: a.format, tolerance: c.tolerance})
		}
	}
	return results
}

func (c kernelCase) check(t *testing.T, s *cuda.Stream, m *cuda.Module) {
	t.Helper()
	for i, r := range c.run(t, s, m) {
		r.check(t, fmt.Sprint("kernel ", c.name, " ", i))
	}
}

func read(t *testing.T, name string) []byte { return gt.Get(os.ReadFile("testdata/" + name))(t) }

func needCapability(t *testing.T, dev *cuda.Device, least int) {
	if major, _ := dev.ComputeCapability(); major < least {
		t.Skipf("needs compute capability %d.0", least)
	}
}

func TestKernelsGiveTheGPUsResults(t *testing.T) {
	dev, s := gt.Open(t)
	needCapability(t, dev, 8)
	for _, file := range slices.Sorted(maps.Keys(kernelCases)) {
		text := read(t, file+".ptx")
		if n := strings.Count(string(text), ".entry "); n != len(kernelCases[file]) {
			t.Errorf("%s has %d kernels and %d cases", file, n, len(kernelCases[file]))
		}
		m := gt.Own(dev.LoadModule(text))(t)
		for _, c := range kernelCases[file] {
			t.Run(c.name, func(t *testing.T) { c.check(t, s, m) })
		}
	}
}

// Another compiler, or none of its optimisations, may fuse other operations, so
// floats need only be close to those from the committed PTX.
func TestKernelsCompiledInOtherWays(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles every kernel twice")
	}
	for _, flag := range []string{"-lineinfo", "-G"} {
		for _, file := range slices.Sorted(maps.Keys(kernelCases)) {
			t.Run(file+flag, func(t *testing.T) {
				gt.NeedNVRTC(t)
				dev, s := gt.Open(t)
				needCapability(t, dev, 8)
				committed := gt.Own(dev.LoadModule(read(t, file+".ptx")))(t)
				compareBuilds(t, s, file, flag, committed, gt.Own(nvrtc.Load(dev, string(read(t, file+".cu")), nvrtc.WithFlags(flag)))(t))
			})
		}
	}
}

func compareBuilds(t *testing.T, s *cuda.Stream, file, flag string, committed, other *cuda.Module) {
	for _, c := range kernelCases[file] {
		if flag == "-G" && c.name == "grid_rotate" && !sim.Enabled() {
			continue // It fails now and then from C too: see docs/troubleshooting.md.
		}
		want := c.run(t, s, committed)
		for i, r := range c.run(t, s, other) {
			loose := map[fp.Format]float64{fp.Single: 1e-5, fp.Double: 1e-13}[r.format]
			if c.name == "half_formulas" {
				loose = 0x1p-10
			}
			r.tolerance = tolerance{max(r.relative, loose), loose}
			if r.differences(want[i].data) != "" {
				t.Errorf("%s:\n%s", c.name, r.differences(want[i].data))
			}
		}
	}
}

func TestKernelsForRecentCompilers(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles CUB twice")
	}
	gt.NeedNVRTC(t)
	if major, _, _ := nvrtc.Version(); major < 13 {
		t.Skip("needs NVRTC 13")
	}
	dev, s := gt.Open(t)
	needCapability(t, dev, 8)
	for _, flag := range []string{"-lineinfo", "-G"} {
		m := gt.Own(nvrtc.Load(dev, string(read(t, "recent.cu")), nvrtc.WithFlags("--device-int128", flag)))(t)
		for _, c := range []kernelCase{
			exact("cub_sort_and_scan", line(1, 64), inOut(ints(4, 128)), out(ints(4, 64))),
			exact("mulmod_128", line(1, 40), ints(8, 120), out(ints(8, 120))),
			exact("coalesced_count", line(1, 96), ints(4, 96), out(ints(4, 5))),
			exact("wide_tiles", line(1, 128), ints(4, 128), out(ints(4, 128))),
			exact("split_barrier", line(1, 96), ints(4, 96), out(ints(4, 96))),
			exact("pipelined", line(1, 64), ints(4, 320), out(ints(4, 64))),
			within(tolerance{0, 0x1p-49}, exact("complex_roots", line(1, 32), inOut(doubles(64)))),
		} {
			t.Run(c.name+flag, func(t *testing.T) { c.check(t, s, m) })
		}
	}
}

func TestPrintf(t *testing.T) {
	dev, s := gt.Open(t)
	needCapability(t, dev, 8)
	if !testenv.InChild(t) { // The driver writes to the descriptor, not to os.Stdout.
		printed := regexp.MustCompile(`(?s)begin\n(.*)end\n`).FindStringSubmatch(testenv.RunChild(t))[1]
		if *recordDir != "" {
			gt.Do(t, os.WriteFile(*recordDir+"/output.txt", []byte(printed), 0o644))
		} else if want := string(read(t, "output.txt")); printed != want {
			t.Errorf("printed\n%s\nwant\n%s", printed, want)
		}
		return
	}
	k := gt.Get(gt.Own(dev.LoadModule(read(t, "output.ptx")))(t).Kernel("formats"))(t)
	fmt.Println("begin")
	gt.Do(t, k.Launch(s, cuda.LaunchConfig{}, 1234.56789, int32(42)), s.Synchronize(t.Context()))
	fmt.Println("end")
}
