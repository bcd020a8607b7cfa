package lower

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/compiler/opt"
)

// A step is a part of the translation that must know something about its operands first.
type step struct {
	ready  func(args []value) bool
	do     func(args []value) value
	result types.Type // nil if there is none
	// refusal is the error if the step never gets ready. Without one, it is done all the same.
	refusal string

	args  []value
	frame *frame
}

func (s *step) String() string { return s.refusal }

// when does a step now if it is ready, and otherwise leaves it for later.
func (k *kernel) when(s step, args ...value) value {
	if s.ready(args) {
		return s.do(args)
	}
	var results []value // the addresses of variables for them
	for _, t := range resultTypes(s.result) {
		results = append(results, scalars(k.variable(t)))
	}
	s.args, s.frame = slices.Concat(args, results), k.frame
	k.Emit(ir.Value{Op: ir.Pending, Args: flatten(s.args...), Aux: &s})
	for i, t := range resultTypes(s.result) {
		results[i] = k.load(results[i].leaves[0], t)
	}
	return pack(results)
}

func resultTypes(t types.Type) (list []types.Type) {
	tuple, isTuple := t.(*types.Tuple)
	if !isTuple && t != nil {
		return []types.Type{t}
	}
	for v := range tuple.Variables() {
		list = append(list, v.Type())
	}
	return list
}

// pack returns a call's results as one value, and unpack does the reverse.
func pack(results []value) value {
	if len(results) == 1 {
		return results[0]
	}
	return value{tuple: results}
}

func unpack(v value, count int) []value {
	if count == 1 {
		return []value{v}
	}
	return v.tuple
}

// refuse ends the current path with something that cannot be compiled.
func (k *kernel) refuse(format string, args ...any) value {
	k.when(step{ready: func([]value) bool { return false }, refusal: fmt.Sprintf(format, args...)})
	k.Block = nil
	return value{}
}

// finish ends the function, and does the steps that were left.
func (k *kernel) finish() error {
	if k.Block != nil {
		k.Block.End = ir.Exit
	}
	k.Sort()
	for k.err == nil && len(k.pending()) > 0 {
		opt.Clean(k.Func)
		// Unroll adds phis even where it finds nothing to do, so untangle must come before it.
		if !k.resume((*step).isReady) && !k.untangle() && !opt.Unroll(k.Func) && !k.resume((*step).isOptional) {
			break
		}
	}
	if k.err != nil {
		return k.err
	}
	var failures []error
	for _, v := range k.pending() {
		failures = append(failures, ir.Errorf(v.Pos, "%s", v.Aux))
	}
	return distinct(failures)
}

func (s *step) isReady(args []value) bool { return s.ready(args) }

func (s *step) isOptional([]value) bool { return s.refusal == "" }

// untangle replaces the pointers that phis only pass around among each other, and reports whether
// there were any. The passes leave such phis in a loop that goto has given two ways in.
func (k *kernel) untangle() (changed bool) {
	for v := range k.All() {
		if v.Op != ir.Phi || v.Type != ir.Ptr {
			continue
		}
		web, sources := []*ir.Value{v}, map[*ir.Value]bool{}
		for i := 0; i < len(web) && len(sources) < 2; i++ {
			for _, arg := range web[i].Args {
				if arg.Op != ir.Phi {
					sources[arg] = true
				} else if !slices.Contains(web, arg) {
					web = append(web, arg)
				}
			}
		}
		for only := range sources {
			if len(sources) == 1 {
				v.ReplaceWith(only)
				changed = true
			}
		}
	}
	k.Resolve()
	return changed
}

func (k *kernel) pending() (list []*ir.Value) {
	for v := range k.All() {
		if v.Op == ir.Pending {
			list = append(list, v)
		}
	}
	return list
}

// resume does the steps that pass a test, each in the middle of its block, and reports whether there were any.
func (k *kernel) resume(test func(*step, []value) bool) (did bool) {
	for _, v := range slices.Backward(k.pending()) {
		s := v.Aux.(*step)
		results := resultTypes(s.result)
		all := unflatten(v.Args, s.args)
		args, places := all[:len(all)-len(results)], all[len(all)-len(results):]
		if k.err != nil || !test(s, args) {
			continue
		}
		before, after := v.Block, k.NewBlock()
		i := slices.Index(before.Values, v)
		after.Append(before.Values[i+1:]...)
		after.TakeEnd(before)
		before.Values = before.Values[:i]
		k.Block, k.Pos, k.frame, did = before, v.Pos, s.frame, true
		if result := s.do(args); k.Block != nil {
			for i, t := range results {
				k.store(places[i].leaves[0], unpack(result, len(results))[i], t)
			}
			k.Block.JumpTo(after)
		}
	}
	k.Sort()
	return did
}
