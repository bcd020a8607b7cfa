package expr

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/compiler/scalar"
	"github.com/cugo/cugo/internal/dtype"
)

// A Custom is a Go function that cugo gen has compiled because it is marked //cugo:elementwise.
// It is for the generated code: a program calls the function over expressions that cugo gen writes.
type Custom struct {
	Name  string       // of the Go function
	Code  string       // in the compiler's intermediate form
	Check func() error // if set, fails if the source has been edited since

	once sync.Once
	fn   *scalar.Func
	err  error
}

// A CustomOperand is an expression of any type, for [CallCustom].
type CustomOperand struct {
	node *node
	err  error
}

// CustomArg is for the code that cugo gen writes. It makes x an operand of [CallCustom].
func CustomArg[T Element](x Expr[T]) CustomOperand {
	n, err := nodeOf(x)
	return CustomOperand{n, err}
}

// CallCustom is for the code that cugo gen writes. It applies f to each element of the operands,
// which broadcast against each other. A mistake names the function that calls it, and that one's caller.
func CallCustom[R Element](f *Custom, operands ...CustomOperand) Expr[R] {
	n, err := f.call(dtype.Of[R](), operands)
	if err == nil {
		return exprOf[R](n, nil)
	}
	if _, located := errors.AsType[*sourceError](err); !located {
		var callers [2]uintptr
		frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
		generated, _ := frames.Next()
		caller, _ := frames.Next()
		err = &sourceError{op: generated.Function[strings.LastIndexByte(generated.Function, '/')+1:], file: caller.File, line: caller.Line, err: err}
	}
	return exprOf[R](nil, err)
}

func (f *Custom) call(result *dtype.Type, operands []CustomOperand) (*node, error) {
	if f == nil {
		return nil, fault.Unset("function")
	}
	args := make([]*node, len(operands))
	for i, operand := range operands {
		if args[i] = operand.node; operand.err != nil {
			return nil, operand.err
		} else if operand.node == nil {
			return nil, fault.Unset("expression")
		}
	}
	if f.once.Do(func() { f.fn, f.err = f.load(result, args) }); f.err != nil {
		return nil, f.err
	}
	if f.fn.Result != result || !slices.EqualFunc(f.fn.Params, args, func(t *dtype.Type, arg *node) bool { return t == arg.Type }) {
		return nil, fault.Invalidf("%s takes %v and returns %s, and this call has other types", f.Name, f.fn.Params, f.fn.Result)
	}
	return mapped(f.fn, args...)
}

func (f *Custom) load(result *dtype.Type, args []*node) (*scalar.Func, error) {
	if f.Check != nil {
		if err := f.Check(); err != nil {
			return nil, err
		}
	}
	params := make([]*dtype.Type, len(args))
	for i, arg := range args {
		params[i] = arg.Type
	}
	fn, err := scalar.Parse(f.Name, f.Code, result, params...)
	if err != nil {
		return nil, fault.Invalidf("the compiled form of %s cannot be used: run go generate: %w", f.Name, err)
	}
	return fn, nil
}
