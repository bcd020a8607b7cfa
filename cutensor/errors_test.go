package cutensor_test

import (
	"errors"
	"testing"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cutensor"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
	ct "github.com/cugo/cugo/sys/libcutensor"
	"github.com/cugo/cugo/tensor"
)

func TestBadOperands(t *testing.T) {
	e := open(t)
	s, a, b, c, z := e.s, random[float32](e, "ij"), random[float32](e, "jk"), random[float32](e, "ik"), random[complex64](e, "ij")
	as := func(x arg[float32], modes string) cutensor.Operand[float32] { return cutensor.Modes(x.Tensor, modes) }
	square := gt.Own(tensor.Alloc[float32](s, 4, 4))(t)
	for want, err := range map[string]error{
		`A: the modes "ijx" name 3 axes, and the shape is (3, 5)`: cutensor.Contract(s, 1, as(a, "ijx"), b.op, 0, c.op),
		"B: the mode 'k' has the extent 5 here, and 7 in C":       cutensor.Contract(s, 1, a.op, as(b, "kj"), 0, c.op),
		"A: the mode 'x' has the extent 5 here, and 3 in A":       cutensor.Contract(s, 1, as(a, "xx"), b.op, 0, c.op),
		"C has the mode 'x', and no input has":                    cutensor.Contract(s, 1, a.op, b.op, 0, as(c, "ix")),
		"only a dense input can have a mode twice":                cutensor.Contract(s, 1, a.op, b.op, 0, cutensor.Modes(square, "xx")),
		"A has the mode 'j', and B has not":                       cutensor.Permute(s, 1, a.op, c.op),
		"A: it overlaps the result":                               cutensor.Permute(s, 1, cutensor.Modes(square, "ij"), cutensor.Modes(square, "ji")),
		"it overlaps the tensor that it goes into":                cutensor.Binary(s, cutensor.Add, 1, random[float32](e, "").op, 1, cutensor.Modes(square, "ij").To(square.T())),
		"C: it has the shape (3, 7), and cannot go into (4, 4)":   cutensor.Contract(s, 1, a.op, b.op, 0, c.op.To(square)),
		"the tensor that it goes into: the tensor is nil":         cutensor.Contract(s, 1, a.op, b.op, 0, c.op.To(nil)),
		"C: it cannot be written":                                 cutensor.Contract(s, 1, a.op, b.op, 0, cutensor.Modes(c.Tensor.Index(0, 0).Broadcast(3, 7), "ik")),
		"A: the operand is nil":                                   cutensor.Contract(s, 1, cutensor.Operand[float32]{}, b.op, 0, c.op),
		"the result is nil":                                       cutensor.Contract(s, 1, a.op, b.op, 0, cutensor.Operand[float32]{}),
		"B: the shape (5, 7) has no axis 2":                       cutensor.Contract(s, 1, a.op, cutensor.Modes(b.Tensor.Index(2, 0), "j"), 0, c.op),
		"a factor is (0+1i), but must be real for float32":        cutensor.Contract(s, 1i, a.op, b.op, 0, c.op),
		"a contraction cannot apply CUTENSOR_OP_EXP":              cutensor.Contract(s, 1, a.op.With(cutensor.Exp), b.op, 0, c.op),
		"CUTENSOR_OP_EXP is not for complex64":                    cutensor.Permute(s, 1, z.op.With(cutensor.Exp), random[complex64](e, "ij").op),
		"CUTENSOR_OP_MAX is not for complex64":                    cutensor.Reduce(s, cutensor.Max, 1, z.op, 0, random[complex64](e, "i").op),
		"CUTENSOR_OP_ADD is no unary operator":                    cutensor.Permute(s, 1, a.op.With(cutensor.UnaryOp(cutensor.Add)), random[float32](e, "ij").op),
		"is not Add, Mul, Max or Min":                             cutensor.Trinary(s, 0, cutensor.Add, 1, a.op, 1, a.op, 1, random[float32](e, "ij").op),
		"B: it is not read":                                       cutensor.Permute(s, 1, a.op, random[float32](e, "ij").op.With(cutensor.Exp)),
		"float32 to half.BFloat16 cannot apply":                   cutensor.Permute(s, 1, a.op.With(cutensor.Exp), random[bf16](e, "ij").op),
		"'0' has no elements to take the CUTENSOR_OP_MIN of":      cutensor.Reduce(s, cutensor.Min, 1, random[float32](e, "i0k").op, 0, c.op),
		"Precision(9) is unknown":                                 cutensor.Contract(s, 1, a.op, b.op, 0, c.op, cutensor.WithPrecision(9)),
		"the unknown Algorithm(-1)":                               cutensor.Contract(s, 1, a.op, b.op, 0, c.op, cutensor.WithPlan(&cutensor.Plan{Algorithm: -1})),
		"65 candidates":                                           cutensor.Contract(s, 1, a.op, b.op, 0, c.op, cutensor.WithPlan(&cutensor.Plan{Candidates: 65})),
		"the stream is nil":                                       cutensor.Contract(nil, 1, a.op, b.op, 0, c.op),
	} {
		gt.Refused(t, err, cuda.ErrInvalid, want)
	}
	gt.Refused(t, cutensor.Contract(s, 1, z.op, b.op, 0, random[complex64](e, "ik").op), cutensor.StatusNotSupported, "A of complex64, B of float32, C of complex64")
	gt.Do(t, square.Close())
	gt.Refused(t, cutensor.Reduce(s, cutensor.Add, 1, cutensor.Modes(square, "xy"), 0, random[float32](e, "").op), cuda.ErrClosed, "A: ")
	c.Check(t, c.Unchanged)
}

func TestEveryStatusComesThrough(t *testing.T) {
	e := open(t)
	a, b := random[float32](e, "ij"), random[float32](e, "ji")
	gt.Do(t, cutensor.Permute(e.s, 1, a.op, b.op))
	var answer error
	gt.Replace(t, &ffi.CUTENSOR, "cutensorPermute", func(_ ct.Handle, _ ct.Plan, _, _, _ unsafe.Pointer, _ libcuda.CUstream) error { return answer })
	for status, want := range map[cutensor.Status]struct {
		value int
		name  string
	}{
		cutensor.StatusSuccess: {0, "SUCCESS"}, cutensor.StatusNotInitialized: {1, "NOT_INITIALIZED"}, cutensor.StatusAllocFailed: {3, "ALLOC_FAILED"},
		cutensor.StatusInvalidValue: {7, "INVALID_VALUE"}, cutensor.StatusArchMismatch: {8, "ARCH_MISMATCH"}, cutensor.StatusMappingError: {11, "MAPPING_ERROR"},
		cutensor.StatusExecutionFailed: {13, "EXECUTION_FAILED"}, cutensor.StatusInternalError: {14, "INTERNAL_ERROR"}, cutensor.StatusNotSupported: {15, "NOT_SUPPORTED"},
		cutensor.StatusLicenseError: {16, "LICENSE_ERROR"}, cutensor.StatusCUBLASError: {17, "CUBLAS_ERROR"}, cutensor.StatusCUDAError: {18, "CUDA_ERROR"},
		cutensor.StatusInsufficientWorkspace: {19, "INSUFFICIENT_WORKSPACE"}, cutensor.StatusInsufficientDriver: {20, "INSUFFICIENT_DRIVER"}, cutensor.StatusIOError: {21, "IO_ERROR"},
	} {
		if int(status) != want.value || status.String() != "CUTENSOR_STATUS_"+want.name {
			t.Errorf("%s is %d, want %v", status, int(status), want)
		}
		if answer = status; status != cutensor.StatusSuccess {
			err := cutensor.Permute(e.s, 1, a.op, b.op)
			if gt.Refused(t, err, status, "cutensor.Permute: cutensorPermute", want.name); errors.Is(err, status+1) {
				t.Errorf("%v matches %v", err, status+1)
			}
		}
	}
}

func TestAMissingLibrarySaysHowToInstallIt(t *testing.T) {
	if !testenv.InChild(t) {
		testenv.RunChild(t, gt.WithoutCuTENSOR(t))
		return
	}
	_, s := gt.Open(t)
	ffi.CUTENSOR.Install(nil)
	x, y := gt.Own(tensor.Upload(s, []float32{1}))(t), gt.Own(tensor.Upload(s, []float32{1}))(t)
	_, _, errVersion := cutensor.Version()
	for _, err := range []error{errVersion, cutensor.Permute(s, 1, cutensor.Modes(x, ""), cutensor.Modes(y, ""))} {
		gt.Refused(t, err, cuda.ErrNoLibrary, "cuTENSOR", "pip's cutensor-cu13")
	}
}
