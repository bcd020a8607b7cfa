package einsum

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

func (n *network) formula(t task, d *term) string {
	if t.b == nil {
		return n.spell(t.a) + "->" + n.spell(d)
	}
	return n.spell(t.a) + "," + n.spell(t.b) + "->" + n.spell(d)
}

func (n *network) operationsOf(t task) float64 {
	if t.b == nil {
		return n.operations(1, t.a.indices, t.kept)
	}
	return n.operations(2, t.a.indices|t.b.indices, t.kept)
}

func (n *network) table(p *program) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, s := range p.steps {
		inputs := s.a.label
		if s.b != nil {
			inputs += "·" + s.b.label
		}
		fmt.Fprintf(w, "\n  %s = %s\t%s\t%s\t%s", s.method.d.label, inputs, n.formula(s.task, s.method.d), formatCount(n.operationsOf(s.task)), s.name)
	}
	_ = w.Flush() // A builder cannot fail.
	return out.String()
}

func formatCount(n float64) string {
	if n < 1e6 {
		return fmt.Sprintf("%.0f", n)
	}
	return fmt.Sprintf("%.3g", n)
}

func formatBytes(n int) string {
	if n < 1<<10 {
		return fmt.Sprint(n, " bytes")
	}
	size, units := float64(n)/(1<<10), "KMGTP"
	for ; size >= 1<<10 && len(units) > 1; units = units[1:] {
		size /= 1 << 10
	}
	return fmt.Sprintf("%.1f %ciB", size, units[0])
}
