package einsum_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/einsum"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
)

// A problem is an expression, and what it means: a character for each axis, with digits
// for those of an ellipsis.
type problem struct {
	text   string
	inputs []string
	result string
	shapes [][]int
	shape  []int
}

func randomProblem(rng *rand.Rand) (p problem) {
	const alphabet = "aAbBiZz"
	letters, dots := []byte(alphabet[:2+rng.IntN(len(alphabet)-1)]), "01"[:rng.IntN(3)*rng.IntN(2)]
	extents, room := map[byte]int{}, 20_000
	for _, name := range slices.Concat(letters, []byte(dots)) {
		choices := []int{1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 8, 16, 17, 33}
		if extents[name] = min(choices[rng.IntN(len(choices))], max(room, 1)); rng.IntN(150) == 0 {
			extents[name] = 0
		}
		room /= max(extents[name], 1)
	}
	var texts []string
	used, times, anyDots := map[byte]int{}, map[byte]int{}, false
	for range []int{1, 2, 2, 2, 2, 3, 3, 4, 6}[rng.IntN(9)] {
		var names []byte
		for _, i := range rng.Perm(len(letters))[:min(rng.IntN(5), len(letters))] {
			names = append(names, letters[i])
		}
		if len(names) > 0 && rng.IntN(6) == 0 {
			names = slices.Insert(names, rng.IntN(len(names)), names[rng.IntN(len(names))])
		}
		text := string(names)
		if at := rng.IntN(len(names) + 1); dots != "" && rng.IntN(4) > 0 {
			text, anyDots = text[:at]+"..."+text[at:], true
			names = slices.Insert(names, at, []byte(dots[rng.IntN(len(dots)+1):])...)
		}
		shape, stretched := []int{}, alphabet[rng.IntN(len(alphabet))]+byte(rng.IntN(2))
		for _, name := range names {
			n := extents[name]
			if name == stretched || name <= '1' && rng.IntN(4) == 0 {
				n = 1
			}
			if shape, times[name] = append(shape, n), times[name]+1; times[name] == 1 || n != 1 {
				used[name] = n
			}
		}
		texts, p.inputs, p.shapes = append(texts, text), append(p.inputs, string(names)), append(p.shapes, shape)
	}
	p.text = strings.Join(texts, []string{",", " , "}[rng.IntN(2)])

	dots = strings.Map(func(name rune) rune { return []rune{-1, name}[min(times[byte(name)], 1)] }, dots)
	if rng.IntN(4) == 0 {
		slices.Sort(letters)
		p.result = dots + string(slices.DeleteFunc(letters, func(name byte) bool { return times[name] != 1 }))
	} else {
		rng.Shuffle(len(letters), func(i, j int) { letters[i], letters[j] = letters[j], letters[i] })
		kept := string(slices.DeleteFunc(letters, func(name byte) bool { return times[name] == 0 || rng.IntN(min(times[name], 2)+3) >= 3 }))
		at, ellipsis := rng.IntN(len(kept)+1), map[bool]string{true: "..."}[anyDots]
		if rng.IntN(3) == 0 { // The ellipsis is summed.
			dots, ellipsis = "", ""
		}
		p.result, p.text = kept[:at]+dots+kept[at:], p.text+" ->"+kept[:at]+ellipsis+kept[at:]
	}
	for _, name := range []byte(p.result) {
		p.shape = append(p.shape, used[name])
	}
	return p
}

// randomProduct is two operands with several indices of each role in a matrix product.
func randomProduct(rng *rand.Rand) (p problem) {
	var terms [3][]byte
	extents, name := map[byte]int{}, byte('a')
	for role, in := range [][]int{{0, 1}, {0, 2}, {1, 2}, {0, 1, 2}} {
		for range max(rng.IntN(3), 1-role) {
			extents[name] = 2 + rng.IntN(3)
			for _, term := range in {
				terms[term] = slices.Insert(terms[term], []int{0, rng.IntN(len(terms[term]) + 1)}[rng.IntN(2)], name)
			}
			name++
		}
	}
	var shapes [3][]int
	for i, term := range terms {
		for _, name := range term {
			shapes[i] = append(shapes[i], extents[name])
		}
	}
	return problem{fmt.Sprintf("%s,%s->%s", terms[0], terms[1], terms[2]), []string{string(terms[0]), string(terms[1])}, string(terms[2]), shapes[:2], shapes[2]}
}

// scope is a test whose clean-ups run sooner, and whose failure is one problem's.
type scope struct {
	testing.TB
	cleanups []func()
	what     string
}

func (s *scope) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }

func (s *scope) Fatal(args ...any) { s.Fatalf("%s", fmt.Sprint(args...)) }

func (s *scope) Fatalf(format string, args ...any) {
	s.Errorf("%s\n%s", fmt.Sprintf(format, args...), s.what)
	panic(s)
}

func (s *scope) end() {
	for _, f := range s.cleanups {
		f()
	}
	if r := recover(); r != nil && r != s {
		panic(r)
	}
}

// try checks a problem on each engine, and returns the plans' text.
func try[T tt.Element](test testing.TB, s *cuda.Stream, rng *rand.Rand, p problem) (plans string) {
	t := &scope{TB: test, what: fmt.Sprintf("%q", p.text)}
	defer t.end()
	var hosts []*tt.Host
	var operands []*tensor.Tensor[T]
	for _, shape := range p.shapes {
		f := tt.New[T](t, s, tt.Scattered(rng, shape...).Repeating(rng), tt.Uniform(rng))
		hosts, operands, t.what = append(hosts, f.Host), append(operands, f.Tensor), fmt.Sprint(t.what, "; ", f.Tensor, " at ", f.Offset)
	}
	want, known, problem := tt.Einsum(p.inputs, p.result, hosts...), map[string]tt.Value{}, t.what
	for _, opts := range [][]einsum.Option{
		{einsum.WithEngine(einsum.CuTENSOR)}, {einsum.WithEngine(einsum.CuBLAS)}, {einsum.WithEngine(einsum.CuBLAS), einsum.WithPick(rng.IntN)},
	} {
		plan := gputest.Get(einsum.NewPlan(s, p.text, operands, opts...))(t)
		if plans, t.what = plans+plan.String(), problem+"\n"+plan.String(); !slices.Equal(plan.Shape(), p.shape) {
			t.Fatalf("the shape is %v, want %v", plan.Shape(), p.shape)
		}
		layout := tt.Packed(0, p.shape...)
		if rng.IntN(2) == 0 {
			layout = tt.Scattered(rng, p.shape...)
		}
		dst := tt.New[T](t, s, layout, tt.NaN)
		gputest.Do(t, plan.EvalTo(s, dst.Tensor, operands...))
		dst.Check(t, func(at []int) tt.Value {
			key := fmt.Sprint(at)
			if _, ok := known[key]; !ok {
				known[key] = want(at)
			}
			return known[key]
		}, float64(len(operands)+1)*tt.Epsilon[T](), min(32*tt.Epsilon[T](), 1e-5))
	}
	return plans
}

var tries = []func(testing.TB, *cuda.Stream, *rand.Rand, problem) string{
	try[float32], try[float64], try[complex64], try[complex128], try[half.Float16], try[half.BFloat16], try[float32],
}

// tryMany checks seeded problems, and that their plans had each of the given steps often.
func tryMany(t *testing.T, count int, generate func(*rand.Rand) problem, steps ...string) {
	_, s := gputest.Open(t)
	gputest.NeedCuTENSOR(t)
	if testenv.Race || testing.Short() {
		count /= 5
	}
	seen := map[string]int{}
	for seed := range count {
		rng := rand.New(rand.NewPCG(uint64(seed), 6))
		plans := tries[seed%len(tries)](t, s, rng, generate(rng))
		for _, step := range steps {
			seen[step] += min(strings.Count(plans, step), 1)
		}
		if t.Failed() {
			t.Fatalf("that was seed %d", seed)
		}
	}
	for _, step := range steps {
		if seen[step] < count/100 {
			t.Errorf("only %d of %d problems had %q", seen[step], count, step)
		}
	}
}

func TestRandomExpressions(t *testing.T) {
	tryMany(t, 1400, randomProblem, "cuTENSOR contraction", "cuTENSOR reduction", "cuTENSOR permutation", "element-wise", "GEMM", "permute kernel", "reduce kernel", "tile kernel", "α", "t3")
}

func TestRandomProducts(t *testing.T) {
	tryMany(t, 700, randomProduct, "in a batch", "times", "permute #0", "permute #1", "permute the product", "  GEMM")
}
