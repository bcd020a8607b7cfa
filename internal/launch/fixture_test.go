package launch_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/internal/launch"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

// These tests hold launches to the contract in package abi, whatever the compiler makes of it.
// So they write manifests themselves, for kernels that do nothing.

func TestMain(m *testing.M) { gt.Main(m) }

func describe(t reflect.Type) *abi.Type {
	d := &abi.Type{Kind: abi.Kind(t.Kind().String()), Name: t.String(), Size: int(t.Size())}
	switch d.Kind {
	case abi.Array:
		d.Elem, d.Len = describe(t.Elem()), t.Len()
	case abi.Slice, abi.Pointer:
		d.Elem = describe(t.Elem())
	case abi.Struct:
		for f := range t.Fields() {
			d.Fields = append(d.Fields, abi.Field{Name: f.Name, Offset: int(f.Offset), Type: describe(f.Type)})
		}
	}
	return d
}

// kernelOf describes a kernel with the parameters of F, which are named a, b and so on.
func kernelOf[F any]() abi.Kernel {
	k := abi.Kernel{Symbol: "scale_float32", Name: "scale[float32]"}
	for t := range reflect.TypeFor[F]().Ins() {
		k.Params = append(k.Params, abi.Param{Name: string(rune('a' + len(k.Params))), Type: describe(t)})
	}
	return k
}

// ptxOf returns a module of one kernel.
func ptxOf(k abi.Kernel) []byte {
	var params []string
	for i, p := range k.Params {
		params = append(params, fmt.Sprintf(".param .align 8 .b8 p%d[%d]", i, max(p.Type.Size, 1)))
	}
	if k.Panics {
		params = append(params, ".param .align 8 .b8 reporter[16]")
	}
	text := append((&abi.Manifest{Kernels: []abi.Kernel{k}}).Comment(), ".version 8.4\n.target sm_60\n.address_size 64\n"...)
	symbols := []string{k.Symbol}
	if k.Guard != nil {
		symbols = append(symbols, k.FastSymbol())
	}
	for _, symbol := range symbols {
		text = fmt.Appendf(text, ".visible .entry %s(%s)\n{\n\tret;\n}\n", symbol, strings.Join(params, ", "))
	}
	return text
}

func load(t testing.TB, dev *cuda.Device, ptx []byte) *cuda.Kernel {
	t.Helper()
	return gt.Get(gt.Own(dev.LoadModule(ptx))(t).Kernel("scale[float32]"))(t)
}

// A call is a launch as the driver got it.
type call struct {
	fast bool
	args [][]byte
}

// intercept keeps launches from the driver, and returns where the latest is described.
func intercept(t testing.TB) *call {
	latest := new(call)
	gt.Replace(t, &ffi.Driver, "cuLaunchKernelEx", func(_ *libcuda.CUlaunchConfig, fn libcuda.CUfunction, params, _ *unsafe.Pointer) error {
		var name *byte
		if err := libcuda.FuncGetName(&name, fn); err != nil {
			return err
		}
		_, sizes, err := launch.ParamLayout(fn)
		*latest = call{fast: strings.HasSuffix(ffi.GoString(name), abi.FastSuffix)}
		for i, arg := range unsafe.Slice(params, len(sizes)) {
			latest.args = append(latest.args, bytes.Clone(unsafe.Slice((*byte)(arg), sizes[i])))
		}
		return err
	})
	return latest
}

func words(values ...libcuda.CUdeviceptr) (data []byte) {
	for _, v := range values {
		data = binary.LittleEndian.AppendUint64(data, uint64(v))
	}
	return data
}

func (c *call) wantArgs(t testing.TB, want ...[]byte) {
	t.Helper()
	if !reflect.DeepEqual(c.args, want) {
		t.Errorf("the arguments are\n%x, want\n%x", c.args, want)
	}
}

var one cuda.LaunchConfig
