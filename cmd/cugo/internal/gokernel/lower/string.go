package lower

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// text returns a constant string. A zero byte follows it, for the device's printf.
func (k *kernel) text(s string) value {
	if k.strings[s] == nil {
		k.strings[s] = &ir.Symbol{Name: "a string", Space: ir.Global, Size: int64(len(s) + 1), Align: 1, Data: []byte(s + "\x00")}
	}
	return scalars(k.Addr(k.strings[s]), k.int(int64(len(s))))
}

// isText reports whether a string is a constant.
func isText(s value) bool {
	p, offset := s.leaves[0].Split()
	n := s.leaves[1]
	return n.IsConst(0) || n.Op == ir.Const && p.Op == ir.Addr && offset >= 0 && n.Int > 0 && offset+n.Int <= int64(len(p.Symbol().Data))
}

// textOf returns a constant string.
func textOf(s value) string {
	if s.leaves[1].IsConst(0) {
		return ""
	}
	p, offset := s.leaves[0].Split()
	return string(p.Symbol().Data[offset:][:s.leaves[1].Int])
}

func bothText(args []value) bool { return isText(args[0]) && isText(args[1]) }

func (k *kernel) concatenate(x, y value) value {
	return k.when(step{
		ready:   bothText,
		refusal: "joining strings that are not constants needs the heap: use an array of bytes",
		result:  types.Typ[types.String],
		do:      func(args []value) value { return k.text(textOf(args[0]) + textOf(args[1])) },
	}, x, y)
}

// convertString takes only a constant string to bytes, which fit in a variable.
func (k *kernel) convertString(s value, from, to types.Type) value {
	refusal := fmt.Sprintf("converting %s to %s needs the heap: index the string, or use an array of bytes", k.typeName(from), k.typeName(to))
	if is(to, types.IsString) || k.shapeOf(elemOf(to)).size != 1 {
		return k.refuse("%s", refusal)
	}
	return k.when(step{ready: firstIsText, refusal: refusal, result: to, do: func(args []value) value {
		n := args[0].leaves[1]
		bytes := scalars(k.variable(types.NewArray(elemOf(to), n.Int)), n, n)
		k.copySlice(bytes, args[0], elemOf(to))
		return bytes
	}}, s)
}

// compareStrings returns an I64 that is below, at or above 0 as x is to y.
func (k *kernel) compareStrings(x, y value) *ir.Value {
	return k.when(step{
		ready:  bothText,
		result: types.Typ[types.Int],
		do: func(args []value) value {
			if bothText(args) {
				return scalars(k.int(int64(strings.Compare(textOf(args[0]), textOf(args[1])))))
			}
			return k.runtime("CompareStrings", args...)
		},
	}, x, y).leaves[0]
}

// startRange returns the state of a loop over a string: the string, and the address of an index.
func (k *kernel) startRange(s value) value {
	index := k.variable(types.Typ[types.Int])
	k.Store(index, k.int(0), ir.Whole)
	return value{tuple: []value{s, scalars(index)}}
}

// nextRune returns whether there is another character, its index, and the character.
func (k *kernel) nextRune(state value) value {
	s, index := state.tuple[0], state.tuple[1].leaves[0]
	i, r := k.Load(index, ir.Scalar{Type: ir.I64}), k.variable(types.Typ[types.Rune])
	more := k.Do(ir.Lt, i, s.leaves[1])
	k.either(more, func() {
		if results := k.runtime("DecodeRune", s, scalars(i)).tuple; results != nil {
			k.Store(r, results[0].leaves[0], ir.Whole)
			k.Store(index, results[1].leaves[0], ir.Whole)
		}
	}, func() {})
	return value{tuple: []value{scalars(more), scalars(i), k.load(r, types.Typ[types.Rune])}}
}
