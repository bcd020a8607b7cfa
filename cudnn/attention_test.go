package cudnn_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudnn"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/tensor"
)

// A problem is a call of Attention, without its numbers.
type problem struct {
	name                                                 string
	batch, heads, keyHeads, queries, keys, size, valSize int
	causal                                               bool
	queryLengths, keyLengths                             []int32
	opts                                                 []cudnn.AttentionOption
}

var problems = []problem{
	{"whole tiles", 1, 2, 2, 128, 128, 16, 16, false, nil, nil, nil},
	{"causal", 2, 4, 2, 128, 128, 8, 16, true, nil, nil, nil},
	{"causal in any order", 1, 2, 1, 128, 128, 16, 16, true, nil, nil, []cudnn.AttentionOption{cudnn.WithAnyOrder()}},
	{"padded", 2, 2, 1, 37, 131, 8, 8, false, nil, nil, nil},
	{"padded and causal", 1, 3, 3, 130, 130, 5, 3, true, nil, nil, nil},
	{"after a cache", 1, 2, 1, 128, 256, 8, 8, true, nil, nil, nil},
	{"a few after a cache", 2, 2, 2, 3, 50, 8, 8, true, nil, nil, nil},
	{"one query", 2, 4, 1, 1, 77, 16, 16, true, nil, nil, nil},
	{"one key", 1, 1, 1, 1, 1, 8, 8, true, nil, nil, nil},
	{"fixed", 2, 2, 2, 50, 70, 8, 8, true, nil, nil, []cudnn.AttentionOption{cudnn.WithFixedLengths()}},
	{"lengths", 4, 2, 1, 20, 128, 8, 8, false, []int32{20, 7, 0, 5}, []int32{3, 128, 9, 0}, nil},
	{"causal lengths", 3, 2, 2, 128, 128, 8, 8, true, []int32{128, 7, 1}, []int32{128, 100, 1}, nil},
	{"decoding", 3, 4, 2, 1, 256, 16, 16, true, nil, []int32{1, 200, 256}, nil},
}

func (p problem) options(t testing.TB, s *cuda.Stream) []cudnn.AttentionOption {
	opts := append(slices.Clone(p.opts), cudnn.WithLengths(vector(t, s, p.queryLengths...), vector(t, s, p.keyLengths...)))
	if p.causal {
		opts = append(opts, cudnn.WithCausal())
	}
	return slices.Clip(opts)
}

func (p problem) random(rng *rand.Rand) tt.Case {
	return p.solve(tt.Case{
		"q": noise(rng, p.batch, p.heads, p.queries, p.size), "k": noise(rng, p.batch, p.keyHeads, p.keys, p.size),
		"v": noise(rng, p.batch, p.keyHeads, p.keys, p.valSize), "dy": noise(rng, p.batch, p.heads, p.queries, p.valSize),
	}, 1/math.Sqrt(float64(p.size)))
}

// spoilPadding fills the padding of a case's inputs with what memory may hold before anything is written to it.
func (p problem) spoilPadding(c tt.Case) tt.Case {
	for name, lengths := range map[string][]int32{"q": p.queryLengths, "dy": p.queryLengths, "k": p.keyLengths, "v": p.keyLengths} {
		for at := range tt.Positions(c[name].Shape) {
			if lengths != nil && at[2] >= int(lengths[at[0]]) {
				c[name].Memory[c[name].Place(at)] = complex([]float64{math.NaN(), math.Inf(1), 6e4}[(at[1]+at[3])%3], 0)
			}
		}
	}
	return c
}

// solve returns the inputs with the results and the gradients, by their definitions.
func (p problem) solve(in tt.Case, scale float64) tt.Case {
	c := tt.Case{"q": in["q"], "k": in["k"], "v": in["v"], "dy": in["dy"]}
	for name, shape := range map[string][]int{"y": c["dy"].Shape, "dq": c["q"].Shape, "dk": c["k"].Shape, "dv": c["v"].Shape, "stats": c["q"].Shape[:3]} {
		c[name] = tt.Tabulate(func([]int) complex128 { return 0 }, shape...)
	}
	row := func(name string, at ...int) []complex128 {
		return c[name].Memory[c[name].Place(append(at, 0)):][:c[name].Shape[3]]
	}
	dot := func(a, b []complex128) (sum float64) {
		for i := range a {
			sum += real(a[i] * b[i])
		}
		return sum
	}
	add := func(to []complex128, factor float64, from []complex128) {
		for i := range to {
			to[i] += complex(factor, 0) * from[i]
		}
	}
	for at := range tt.Positions(c["stats"].Shape) {
		item, head, i, queries, keys := at[0], at[1], at[2], p.queries, p.keys
		if p.queryLengths != nil {
			queries = int(p.queryLengths[item])
		}
		if p.keyLengths != nil {
			keys = int(p.keyLengths[item])
		}
		if i >= queries || keys == 0 {
			continue
		}
		if p.causal {
			keys -= queries - 1 - i
		}
		group, weights, total := head/(p.heads/p.keyHeads), make([]float64, keys), 0.0
		q, y, dy := row("q", item, head, i), row("y", item, head, i), row("dy", item, head, i)
		for j := range weights {
			weights[j] = math.Exp(scale * dot(q, row("k", item, group, j)))
			total += weights[j]
		}
		c["stats"].Memory[c["stats"].Place(at)] = complex(math.Log(total), 0)
		for j, w := range weights {
			add(y, w/total, row("v", item, group, j))
		}
		for j, w := range weights {
			dScore := scale * w / total * (dot(dy, row("v", item, group, j)) - dot(dy, y))
			add(row("dv", item, group, j), w/total, dy)
			add(row("dk", item, group, j), dScore, q)
			add(row("dq", item, head, i), dScore, row("k", item, group, j))
		}
	}
	return c
}

// attend queues a case and its gradient.
func attend[T cudnn.Half](p placer[T], c tt.Case, opts []cudnn.AttentionOption) error {
	q, k, v, y := p.input(c["q"]), p.input(c["k"]), p.input(c["v"]), p.result(c["y"])
	stats := tt.New[float32](p.t, p.s, p.layout(c["stats"].Shape), tt.NaN)
	p.t.Cleanup(func() { stats.Check(p.t, c["stats"].Normwise(), 1e-3) })
	opts = append(opts, cudnn.WithLogSumExps(stats.Tensor))
	return errors.Join(cudnn.Attention(p.s, y, q, k, v, opts...),
		cudnn.AttentionBackward(p.s, p.result(c["dq"]), p.result(c["dk"]), p.result(c["dv"]), p.input(c["dy"]), y, q, k, v, opts...))
}

func TestTheDefinitionOfAttentionIsPyTorchs(t *testing.T) {
	_, s, _ := open(t)
	tt.EachCase(t, s, "attention", func(t *testing.T, _ string, want tt.Case) {
		got := problem{"", 2, 4, 2, 5, 5, 8, 3, true, nil, nil, nil}.solve(want, 1/math.Sqrt(8))
		for _, name := range []string{"y", "dq", "dk", "dv"} {
			near := want[name].Normwise()
			for at := range tt.Positions(want[name].Shape) {
				if !near(at).Near(got[name].At(at...), 1e-12) {
					t.Fatalf("%s%v is %v, want %v", name, at, got[name].At(at...), near(at).Exact)
				}
			}
		}
	})
}

func TestAttentionAndItsGradient(t *testing.T) {
	_, s, rng := open(t)
	all := problems
	if !sim.Enabled() {
		all = append(slices.Clip(all), problem{"Llama's heads", 1, 8, 2, 700, 700, 64, 64, true, nil, nil, nil}, problem{"wide heads", 2, 2, 1, 384, 512, 128, 128, true, nil, nil, nil})
	}
	for _, pr := range all {
		t.Run(pr.name, func(t *testing.T) {
			c := pr.random(rng)
			eachLayout(t, s, rng, func(p placer[bf16]) { gt.Do(p.t, attend(p, c, pr.options(t, s))) })
		})
	}
	t.Run("Float16 with a scale", func(t *testing.T) {
		pr := problems[1]
		gt.Do(t, attend(placer[half.Float16]{t, s, rowMajor}, pr.solve(pr.random(rng), 0.75), append(pr.options(t, s), cudnn.WithScale(0.75))))
	})
}

// A model computes q, k and v with one product, and the result can take the place of q.
func TestAttentionWithinOneTensor(t *testing.T) {
	_, s, rng := open(t)
	pr := problem{"", 2, 4, 1, 128, 128, 16, 16, true, nil, nil, nil}
	c, all := pr.random(rng), zeros[bf16](t, s, 2, 128, 6, 16).Permute(0, 2, 1, 3)
	q, k, v, p := all.Slice(1, 0, 4), all.Slice(1, 4, 5), all.Slice(1, 5, 6), placer[bf16]{t, s, rowMajor}
	gt.Do(t, tensor.Copy(s, q, p.input(c["q"])), tensor.Copy(s, k, p.input(c["k"])), tensor.Copy(s, v, p.input(c["v"])),
		cudnn.Attention(s, p.result(c["y"]), q, k, v, cudnn.WithCausal()), cudnn.Attention(s, q, q, k, v, cudnn.WithCausal()), tensor.Copy(s, p.result(c["y"]), q))
}

// paged scatters the keys and the values of a case over pools, and returns those with the table.
func paged(p placer[bf16], c tt.Case, pr problem, pageSize int, rng *rand.Rand) (k, v *tensor.Tensor[bf16], table *tensor.Tensor[int32]) {
	width := pr.keys / pageSize
	places, entries := rng.Perm(pr.batch*width), make([]int32, pr.batch*width)
	for i, page := range places {
		if entries[i] = int32(page); i%width*pageSize >= int(pr.keyLengths[i/width]) {
			entries[i] = -1 // It is never read.
		}
	}
	pool := func(h *tt.Host) *tensor.Tensor[bf16] {
		return p.input(tt.Tabulate(func(at []int) complex128 {
			i := slices.Index(places, at[0])
			return h.At(i/width, at[1], i%width*pageSize+at[2], at[3])
		}, len(places), pr.keyHeads, pageSize, h.Shape[3]))
	}
	return pool(c["k"]), pool(c["v"]), gt.Own(tensor.Upload(p.s, entries, pr.batch, width))(p.t)
}

var pagedProblems = map[int]problem{
	16:  {"decoding", 3, 4, 2, 1, 80, 16, 16, true, nil, []int32{80, 17, 1}, nil},
	64:  {"a chunk", 2, 2, 1, 9, 192, 8, 16, true, []int32{9, 2}, []int32{130, 64}, nil},
	256: {"one page", 1, 1, 1, 1, 256, 8, 8, false, nil, []int32{200}, nil},
}

func TestPagedAttention(t *testing.T) {
	_, s, rng := open(t)
	for pageSize, pr := range pagedProblems {
		t.Run(pr.name, func(t *testing.T) {
			c := pr.random(rng)
			eachLayout(t, s, rng, func(p placer[bf16]) {
				k, v, table := paged(p, c, pr, pageSize, rng)
				gt.Do(p.t, cudnn.Attention(s, p.result(c["y"]), p.input(c["q"]), k, v, append(pr.options(t, s), cudnn.WithPages(table))...))
			})
		})
	}
}

func TestPaddingMayHoldAnything(t *testing.T) {
	_, s, rng := open(t)
	for _, pr := range problems {
		if pr.keyLengths != nil {
			t.Run(pr.name, func(t *testing.T) {
				c := pr.spoilPadding(pr.random(rng))
				eachLayout(t, s, rng, func(p placer[bf16]) { gt.Do(p.t, attend(p, c, pr.options(t, s))) })
			})
		}
	}
	t.Run("wide values in Float16", func(t *testing.T) {
		pr := problem{"", 2, 2, 1, 5, 128, 40, 40, true, []int32{5, 2}, []int32{70, 33}, nil}
		gt.Do(t, attend(placer[half.Float16]{t, s, rowMajor}, pr.spoilPadding(pr.random(rng)), pr.options(t, s)))
	})
	for pageSize, pr := range pagedProblems {
		t.Run("paged "+pr.name, func(t *testing.T) {
			c, p := pr.spoilPadding(pr.random(rng)), placer[bf16]{t, s, rowMajor}
			k, v, table := paged(p, c, pr, pageSize, rng)
			gt.Do(t, cudnn.Attention(s, p.result(c["y"]), p.input(c["q"]), k, v, append(pr.options(t, s), cudnn.WithPages(table))...))
		})
	}
}

func TestANewLengthNeedsNoPlan(t *testing.T) {
	_, s, rng := open(t)
	cudnn.ClearPlans()
	for n := 2; n < 256; n += 13 {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			for _, queries := range []int{n, 1} {
				c, p := problem{"", 1, 2, 1, queries, n, 8, 8, true, nil, nil, nil}.random(rng), placer[bf16]{t, s, rowMajor}
				gt.Do(t, cudnn.Attention(s, p.result(c["y"]), p.input(c["q"]), p.input(c["k"]), p.input(c["v"]), cudnn.WithCausal()))
			}
		})
	}
	if n := cudnn.PlanCount(); n != 4 {
		t.Errorf("there are %d plans, want one each for 128 and 256 keys, with one query and with all", n)
	}
}

func TestAGraphReadsTheLengthsAtEachLaunch(t *testing.T) {
	_, s, rng := open(t)
	pr, p := problem{"", 1, 2, 1, 1, 128, 8, 8, true, nil, nil, nil}, placer[bf16]{t, s, rowMajor}
	c, length, y := pr.random(rng), vector(t, s, 0), zeros[bf16](t, s, 1, 2, 1, 8)
	q, k, v := p.input(c["q"]), p.input(c["k"]), p.input(c["v"])
	exec := tt.Captured(t, s, func(s *cuda.Stream) error { return cudnn.Attention(s, y, q, k, v, cudnn.WithLengths(nil, length)) })
	for _, n := range []int32{1, 128, 0, 65} {
		pr.keyLengths = []int32{n}
		gt.Do(t, tensor.Fill(s, length, n), exec.Launch(s), tensor.Copy(s, p.result(pr.solve(c, 1/math.Sqrt(8))["y"]), y))
	}
}

func TestBadLengthsAndPagesPanicAndLeaveTheDeviceUsable(t *testing.T) {
	_, s, _ := open(t)
	q, k, y := zeros[bf16](t, s, 1, 1, 2, 8), zeros[bf16](t, s, 1, 1, 128, 8), zeros[bf16](t, s, 1, 1, 2, 8)
	keys := func(n int32) cudnn.AttentionOption { return cudnn.WithLengths(nil, vector(t, s, n)) }
	for _, c := range []struct {
		text string
		opts []cudnn.AttentionOption
	}{
		{"more than the positions", []cudnn.AttentionOption{keys(1 << 30)}},
		{"is negative", []cudnn.AttentionOption{cudnn.WithLengths(vector(t, s, -1), nil)}},
		{"more queries than keys", []cudnn.AttentionOption{keys(1), cudnn.WithCausal()}},
		{"lists a page", []cudnn.AttentionOption{keys(5), cudnn.WithPages(vector(t, s, 1).Reshape(1, 1))}},
	} {
		gt.Do(t, cudnn.Attention(s, y, q, k, k, c.opts...))
		gt.Refused(t, s.Synchronize(t.Context()), cuda.ErrPanic, c.text)
	}
	gt.Do(t, cudnn.Attention(s, y, q, k, k, keys(2)), s.Synchronize(t.Context()))
}

func TestAttentionWithNothingToAttendTo(t *testing.T) {
	_, s, _ := open(t)
	y, none := zeros[bf16](t, s, 1, 1, 1, 2), zeros[bf16](t, s, 1, 1, 0, 2)
	gt.Do(t, tensor.Fill(s, y, half.From[bf16](1)), cudnn.Attention(s, none, none, y, y), cudnn.Attention(s, y, y, none, none))
	gt.Holds(t, s, gt.Get(y.Buffer())(t), bf16{}, bf16{})
}

func TestAttentionThatDoesNotFitIsRefused(t *testing.T) {
	_, s, _ := open(t)
	of := func(shape ...int) *tensor.Tensor[bf16] { return zeros[bf16](t, s, shape...) }
	q, k, y, lengths := of(2, 4, 5, 8), of(2, 2, 3, 8), of(2, 4, 5, 8), vector(t, s, 1, 1)
	keys, pages, stats := cudnn.WithLengths(nil, lengths), cudnn.WithPages(lengths.Reshape(2, 1)), cudnn.WithLogSumExps(zeros[float32](t, s, 2, 4, 5))
	refusals(t, map[string]error{
		"cudnn.Attention: q has the shape (5, 8), and needs four axes": cudnn.Attention(s, y, of(5, 8), k, k),

		"k has the shape (2, 2, 3, 4), and must": cudnn.Attention(s, y, q, of(2, 2, 3, 4), k),
		"v has the shape (2, 2, 4, 8), and must": cudnn.Attention(s, y, q, k, of(2, 2, 4, 8)),
		"out has the shape":                      cudnn.Attention(s, k, q, k, k),
		"4 heads of q cannot be shared":          cudnn.Attention(s, y, q, of(2, 3, 3, 8), of(2, 3, 3, 8)),
		"5 queries and only 3 keys":              cudnn.Attention(s, y, q, k, k, cudnn.WithCausal()),
		"the scale is 0":                         cudnn.Attention(s, y, q, k, k, cudnn.WithScale(0)),
		"the limit is 2³⁰":                       cudnn.Attention(s, y, q, of(8).Broadcast(2, 2, 1<<31, 8), of(8).Broadcast(2, 2, 1<<31, 8)),
		"keys' lengths has the shape (1)":        cudnn.Attention(s, y, q, k, k, cudnn.WithLengths(nil, vector(t, s, 1))),
		"a power of two":                         cudnn.Attention(s, y, q, k, k, keys, pages),
		"a row for each of the 2 items":          cudnn.Attention(s, y, q, k, k, keys, cudnn.WithPages(lengths)),
		"needs the keys' lengths":                cudnn.Attention(s, y, q, of(2, 2, 4, 8), of(2, 2, 4, 8), pages),
		"needs WithLogSumExps":                   cudnn.AttentionBackward(s, y, k, of(2, 2, 3, 8), q, q, q, k, k),
		"dk and dv overlap":                      cudnn.AttentionBackward(s, y, k, k, q, q, q, k, k, stats),
	})
}
