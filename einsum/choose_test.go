package einsum_test

import (
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/einsum"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
	ct "github.com/cugo/cugo/sys/libcutensor"
	"github.com/cugo/cugo/tensor"
)

func TestEachKindOfContractionGetsItsMethod(t *testing.T) {
	_, s := gt.Open(t)
	buf := gt.Own(cuda.Alloc[float32](s, 1<<25))(t)
	of := func(shape ...int) array { return tensor.View(buf, shape...) }
	for _, c := range []struct {
		kind, expr string
		operands   arrays
		method     string
	}{
		{"a small product", "ij,jk->ik", arrays{of(16, 16), of(16, 16)}, "reduce kernel"},
		{"a sum", "ab->b", arrays{of(4096, 4096)}, "reduce kernel"},
		{"a transpose", "ab->ba", arrays{of(4096, 4096)}, "permute kernel"},
		{"a scaling", ",a->a", arrays{of(), of(1 << 25)}, "tile kernel"},
		{"a transposed scaling", "ab,ba->ab", arrays{of(2048, 4096), of(4096, 2048)}, "tile kernel"},
		{"an outer product", "b,a->ab", arrays{of(31_475_890), of(2)}, "tile kernel"},
		{"a batch of tiny products", "bij,bjk->bik", arrays{of(1<<20, 3, 3), of(1<<20, 3, 3)}, "tile kernel"},
		{"a skinny product", "ab,ac->bc", arrays{of(2, 4), of(2, 1<<22)}, "tile kernel"},
		{"a long sum with few results", "ka,kb->ab", arrays{of(1<<22, 3), of(1<<22, 2)}, "tile kernel"},
		{"many short axes", "aebfcgdh,hifjek->kaibjcdg", arrays{of(8, 2, 8, 2, 8, 8, 8, 2), of(2, 4, 2, 4, 2, 4)}, "tile kernel"},
		{"a large product", "ij,jk->ik", arrays{of(1024, 1024), of(1024, 1024)}, "GEMM 1024×1024×1024"},
		{"a batch of large products", "bij,bjk->bik", arrays{of(64, 256, 64), of(64, 64, 256)}, "GEMM 256×256×64 in a batch of 64"},
		{"a large product of permuted axes", "aebf,dfce->abcd", arrays{of(64, 64, 64, 64), of(64, 64, 64, 64)}, "permute #0, permute #1, GEMM 4096×4096×4096"},
	} {
		if plan := gt.Get(einsum.NewPlan(s, c.expr, c.operands))(t); !strings.Contains(plan.String(), "  "+c.method) {
			t.Errorf("want %q for %s, got %v", c.method, c.kind, plan)
		}
	}
}

// Loading cuTENSOR and planning with it would slow a first call.
func TestOnlyAutotuningAsksCuTENSOR(t *testing.T) {
	_, s := gt.Open(t)
	gt.NeedCuTENSOR(t)
	calls := 0
	gt.Replace(t, &ffi.CUTENSOR, "cutensorCreateTensorDescriptor", func(ct.Handle, *ct.TensorDescriptor, uint32, *int64, *int64, libcuda.DataType, uint32) error {
		calls++
		return ct.CUTENSOR_STATUS_NOT_SUPPORTED
	})
	x := counting(t, s, 64, 64)
	gt.Own(einsum.Eval(s, "ij,jk,kl", x, x, x))(t)
	if gt.Get(einsum.NewPlan(s, "ij,jk", arrays{x, x}))(t); calls != 0 {
		t.Error("a plain call asked cuTENSOR")
	}
	if gt.Get(einsum.NewPlan(s, "ij,jk", arrays{x, x}, einsum.WithAutotune()))(t); calls == 0 {
		t.Error("autotuning did not ask cuTENSOR")
	}
}
