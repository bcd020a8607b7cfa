package emit

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

func (e *entry) assembly(v *ir.Value) {
	a, results := v.Aux.(*ir.Assembly), e.parts(v)
	var text strings.Builder
	for _, p := range a.Pieces {
		text.WriteString(p.Text)
		switch {
		case p.Index >= len(results):
			text.WriteString(e.reference(v.Args[p.Index-len(results)], p.Form))
		case p.Index >= 0:
			text.WriteString(results[p.Index])
		}
	}
	for line := range strings.Lines(text.String()) {
		e.line(strings.TrimSpace(line))
	}
}

// reference returns the text for an operand of inline PTX.
func (e *entry) reference(v *ir.Value, form string) string {
	switch form {
	case "at", "from":
		return e.address(v)
	case "space":
		if slices.ContainsFunc(e.origins.Of(v), func(o ir.Origin) bool { return o.Local != nil }) {
			e.fail("this needs a pointer into a buffer or into shared memory, and it may get one to a variable of the thread")
		}
		return e.space(v)
	case "global", "shared":
		if e.space(v) != "."+form {
			e.fail("this needs a pointer that always leads into %s", map[string]string{"global": "a buffer", "shared": "shared memory"}[form])
		}
		return "." + form
	case "const":
		if v.Op != ir.Const {
			e.fail("this needs a number that is known when the kernel is compiled: pass a constant")
		}
	}
	if v.Type.IsFloat() {
		return e.register(v)
	}
	return e.generic(v)
}

func (e *entry) call(v *ir.Value) {
	fn := v.Aux.(*ir.Extern)
	var declared, names, values []string
	for i, arg := range v.Args {
		names, values = append(names, fmt.Sprint("arg$", i)), append(values, e.generic(arg))
		declared = append(declared, fmt.Sprintf(".param .%s %s", plain(arg.Type), names[i]))
	}
	e.line("{")
	for i, arg := range v.Args {
		e.op(declared[i])
		e.op("st.param."+plain(arg.Type), "["+names[i]+"]", values[i])
	}
	result, receiver := "", ""
	if fn.Result != ir.Void {
		result, receiver = fmt.Sprintf("(.param .%s result$) ", plain(fn.Result)), "(result$), "
		e.op(strings.Trim(result, "() "))
	}
	e.declare(fmt.Sprintf(".extern .func %s%s(%s);", result, fn.Name, strings.Join(declared, ", ")))
	e.op("call", receiver+fn.Name, "("+strings.Join(names, ", ")+")")
	e.line("}")
}

// reporter is the name of the parameter that is an [abi.Reporter].
const reporter = "param$reporter"

// report follows the protocol of [abi.Record]. The record is in the host's memory, so a thread
// looks before it tries the much slower atomic.
func (e *entry) report(v *ir.Value) {
	var r abi.Record
	record, ticket, word, taken := e.temp(ir.I64), e.temp(ir.I64), e.temp(ir.I32), e.temp(ir.Bool)
	at := func(offset uintptr) string { return fmt.Sprintf("[%s+%d]", record, offset) }
	state := at(unsafe.Offsetof(r.State))
	leaveIfTaken := func() {
		e.op("setp.ne.u32", taken, word, fmt.Sprint(abi.Empty))
		e.op("@" + taken + " ret")
	}
	e.op("ld.param.u64", record, "["+reporter+"]")
	e.op("ld.volatile.global.u32", word, state)
	leaveIfTaken()
	e.op("atom.global.cas.b32", word, state, fmt.Sprint(abi.Empty), fmt.Sprint(abi.Claimed))
	leaveIfTaken()
	e.op("ld.param.u64", ticket, "["+reporter+"+8]")
	e.op("st.global.u64", at(unsafe.Offsetof(r.Ticket)), ticket)
	e.op("st.global.u32", at(unsafe.Offsetof(r.Site)), e.operand(v.Args[0]))
	e.op("st.global.u64", at(unsafe.Offsetof(r.X)), e.operand(v.Args[1]))
	e.op("st.global.u64", at(unsafe.Offsetof(r.Y)), e.operand(v.Args[2]))
	for i, name := range []string{"%ctaid.x", "%ctaid.y", "%ctaid.z", "%tid.x", "%tid.y", "%tid.z"} {
		e.op("mov.u32", word, name)
		e.op("st.global.u32", at(unsafe.Offsetof(r.Block)+4*uintptr(i)), word)
	}
	e.op("membar.sys")
	e.op("st.volatile.global.u32", state, fmt.Sprint(abi.Full))
}
