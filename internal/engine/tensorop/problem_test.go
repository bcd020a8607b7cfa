package tensorop

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cugo/cugo/internal/dtype"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// product returns C(i,j) = A(i,k)·B(k,j) for packed matrices of float32, which all have one alignment.
func product(m, n, k, align int) *Problem {
	matrix := func(row, col rune, rows, cols int) Operand {
		return Operand{Type: dtype.F32, Align: align, Modes: []Mode{{col, cols, 1}, {row, rows, cols}}}
	}
	return &Problem{Kind: Contraction, Operands: []Operand{matrix('i', 'k', m, k), matrix('k', 'j', k, n), matrix('i', 'j', m, n)}}
}

func TestAProblemKeepsItsNameInSavedCaches(t *testing.T) {
	p := product(2, 3, 4, 256)
	p.Precision = TF32
	p.Operands[0].Operator = ct.CUTENSOR_OP_CONJ
	if got := p.String(); got != "contraction 0 0 3; float32 9 256 k:4:1 i:2:4; float32 0 256 j:3:1 k:4:3; float32 0 256 j:3:1 i:2:3" {
		t.Errorf("got %q", got)
	}
}

func TestEveryChangeOfAProblemChangesItsKey(t *testing.T) {
	seen := map[string]string{}
	for name, change := range map[string]func(*Problem){
		"nothing":   func(*Problem) {},
		"kind":      func(p *Problem) { p.Kind = Trinary },
		"combine":   func(p *Problem) { p.Combine[1] = ct.CUTENSOR_OP_ADD },
		"precision": func(p *Problem) { p.Precision = TF32 },
		"type":      func(p *Problem) { p.Operands[1].Type = dtype.F64 },
		"operator":  func(p *Problem) { p.Operands[1].Operator = ct.CUTENSOR_OP_CONJ },
		"alignment": func(p *Problem) { p.Operands[2].Align = 4 },
		"name":      func(p *Problem) { p.Operands[0].Modes[0].Name = 'z' },
		"extent":    func(p *Problem) { p.Operands[0].Modes[0].Extent += 256 },
		"stride":    func(p *Problem) { p.Operands[0].Modes[0].Stride += 256 },
		"blocks":    func(p *Problem) { p.Operands[0].Blocks = &Blocks{Coordinates: []int32{0, 1}} },
	} {
		p := product(2, 3, 4, 256)
		change(p)
		key := string(p.AppendKey(nil))
		if other, twice := seen[key]; twice {
			t.Errorf("a change of %s and of %s give one key", name, other)
		}
		seen[key] = name
	}
}

// addresses lists where an operand's elements are, in bytes from start.
func addresses(o Operand, start int) []int {
	list := []int{start}
	for _, m := range o.Modes {
		var next []int
		for _, addr := range list {
			for k := range m.Extent {
				next = append(next, addr+k*m.Stride*o.Type.Size)
			}
		}
		list = next
	}
	return list
}

func TestTheHalvesOfASplitCoverTheResultOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(2, 9)
		p := product(side.Draw(t, "m"), side.Draw(t, "n"), side.Draw(t, "k"), 256)
		if _, _, ok := p.split(81); ok {
			t.Fatal("a small problem was split")
		}
		halves, shift, ok := p.split(3)
		if !ok {
			t.Fatal("a large problem was not split")
		}
		got := slices.Concat(addresses(halves[0].Operands[2], 0), addresses(halves[1].Operands[2], shift[2]))
		want := addresses(p.Operands[2], 0)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("the halves write %v, want %v", got, want)
		}
		for i, o := range halves[1].Operands {
			if shift[i]%o.Align != 0 {
				t.Fatalf("operand %d is %d bytes further, and claims the alignment %d", i, shift[i], o.Align)
			}
		}
	})
}

func TestMisalignedOperandsAreCopiedOrLeftToGETT(t *testing.T) {
	const copies = 3 * 256
	for _, c := range []struct {
		align        int
		given, want  Settings
		copied       int
		wantsTooMuch bool
	}{
		{align: 16},
		{align: 4, copied: copies},
		{align: 4, given: Settings{Limit: copies + 100}, want: Settings{Limit: 100}, copied: copies},
		{align: 4, given: Settings{Limit: copies}, want: Settings{Limit: -1}, copied: copies},
		{align: 4, given: Settings{Limit: -1}, want: Settings{Limit: -1, Algorithm: ct.CUTENSOR_ALGO_GETT}},
		{align: 4, given: Settings{Limit: -1, Algorithm: ct.CUTENSOR_ALGO_TTGT}, wantsTooMuch: true},
	} {
		p := &Plan{problem: *product(2, 3, 4, c.align), settings: c.given}
		err := p.align()
		if Refused(err) != c.wantsTooMuch || err == nil && (p.settings != c.want || p.copied != c.copied) {
			t.Errorf("%+v: got %+v with %d bytes of copies, and %v", c, p.settings, p.copied, err)
		}
	}
}
