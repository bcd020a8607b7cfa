package ir

import (
	"fmt"
	"strings"
)

// String returns the value as it appears among another's operands.
func (v *Value) String() string {
	switch {
	case v.Op == Const && v.Type.IsFloat():
		return fmt.Sprint(v.Float())
	case v.Op == Const:
		return fmt.Sprint(v.Int)
	case v.Op == Param:
		return fmt.Sprintf("%s+%d", v.Aux, v.Int)
	case v.Op == Special:
		return "%" + v.Aux.String()
	case v.Op == Addr:
		return "&" + v.Aux.String()
	case v.Op == SiteID:
		return fmt.Sprintf("%q", v.Aux)
	}
	return fmt.Sprint("v", v.ID)
}

// Definition returns the value's line, such as "v7 = add i32 nowrap v5 1".
func (v *Value) Definition() string {
	words := []string{v.String(), "=", v.Op.String(), v.Type.String()}
	if v.Type == Void {
		words = words[2:3]
	}
	if v.Width != Whole {
		words = append(words, v.Width.String())
	}
	for i, name := range []string{"nowrap", "gather", "open"} {
		if v.Flags>>i&1 != 0 {
			words = append(words, name)
		}
	}
	for _, arg := range v.Args {
		words = append(words, arg.String())
	}
	if v.Int != 0 || v.Op == Extract {
		words = append(words, fmt.Sprintf("[%d]", v.Int))
	}
	if v.Aux != nil {
		words = append(words, fmt.Sprintf("{%s}", v.Aux))
	}
	return strings.Join(words, " ")
}

func (b *Block) String() string { return fmt.Sprint("b", b.ID) }

func (f *Func) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "kernel %s%v\n", f.Name, f.Params)
	for _, b := range f.Blocks {
		fmt.Fprintf(&text, "%s: %v\n", b, b.Preds)
		for v := range b.All() {
			fmt.Fprintf(&text, "\t%s\n", v.Definition())
		}
		switch b.End {
		case Branch:
			fmt.Fprintf(&text, "\tbranch %s %s %s\n", b.Cond, b.Succs[0], b.Succs[1])
		case Jump:
			fmt.Fprintf(&text, "\tjump %s\n", b.Succs[0])
		case Exit:
			text.WriteString("\texit\n")
		default:
			text.WriteString("\tunreachable\n")
		}
	}
	return text.String()
}
