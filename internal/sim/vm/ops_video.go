package vm

import "strings"

// The video instructions work on the two halves or the four bytes of a register.

func init() {
	define("vadd2 vadd4", video(func(a, b int64) int64 { return a + b }))
	define("vsub2 vsub4", video(func(a, b int64) int64 { return a - b }))
	define("vabsdiff2 vabsdiff4", video(func(a, b int64) int64 { return max(a-b, b-a) }))
	define("vmin2 vmin4", video(func(a, b int64) int64 { return min(a, b) }))
	define("vmax2 vmax4", video(func(a, b int64) int64 { return max(a, b) }))
	define("vavrg2 vavrg4", video(func(a, b int64) int64 { return (a + b + int64(bit(a+b >= 0))) >> 1 }))
	define("vset2 vset4", func(d *decoder) {
		holds := d.comparison(types["s64"])
		video(func(a, b int64) int64 { return int64(bit(holds(uint64(a), uint64(b)))) })(d)
	})
}

func video(f func(a, b int64) int64) func(*decoder) {
	return func(d *decoder) {
		n := 32 / int(d.in.Opcode[len(d.in.Opcode)-1]-'0')
		element := func() *typ { return &typ{kind: d.typ("u32 s32").kind, bits: n} }
		result := &typ{kind: 'u', bits: n}
		if !strings.HasPrefix(d.in.Opcode, "vset") {
			result = element()
		}
		first, second, saturate, sum := element(), element(), d.has("sat"), d.has("add")
		d.compute(u32, func(a, b, c uint64) uint64 {
			var merged uint64
			for at := 0; at < 32; at += n {
				v := uint64(f(int64(first.extend(a>>at)), int64(second.extend(b>>at))))
				c, merged = c+v, merged|low(choose(saturate, result.clamp(int64(v)), v), n)<<at
			}
			return choose(sum, c, merged)
		}, u32, u32, u32)
	}
}
