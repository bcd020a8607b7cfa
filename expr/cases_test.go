package expr_test

import (
	"github.com/cugo/cugo/expr"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/tensortest"
)

// Each case has a formula for NumPy in backquotes. After a change to one, run testdata/make.py.

func comparableCases[T expr.Comparable](f *fixture[T]) {
	u, x, y, a, b, d, many := f.u, f.x, f.y, f.a, f.b, f.d, f.many
	check(f, same, `equal(x, y)`, expr.Equal(x, y))
	check(f, same, `not_equal(x, y)`, expr.NotEqual(x, y))
	check(f, same, `where(x == y, x, y[::-1])`, expr.Where(expr.Equal(x, y), x, expr.Flip(y)))
	check(f, same, `u.astype(bool)`, expr.Convert[bool](u))
	check(f, same, `u.astype(complex128)`, expr.Convert[complex128](u))
	check(f, same, `a.real.astype(int16)`, expr.Convert[int16](a))
	check(f, same, `a.real.astype(float32)`, expr.Convert[float32](a))
	check(f, same, `count_nonzero(a, axis=(0, 2))`, expr.CountNonzero(a, 0, 2))
	check(f, same, `isin(d, b)`, expr.IsIn(d, b))
	check(f, same, `isin(d, many)`, expr.IsIn(d, many))
	check(f, same, `stack(nonzero(a))`, gt.Get(expr.Nonzero(f.s, a))(f))
	all := gt.Get(expr.UniqueAll(f.s, d))(f)
	check(f, equal, `unique(d, equal_nan=False)`, all.Values)
	check(f, same, `unique_all(d).indices`, all.Indices)
	check(f, same, `unique_all(d).inverse_indices`, all.Inverse)
	check(f, same, `unique_all(d).counts`, all.Counts)
}

func numberCases[T expr.Number](f *fixture[T]) {
	u, x, y, a, b, v := f.u, f.x, f.y, f.a, f.b, f.v
	check(f, same, `add(x, y)`, expr.Add(x, y))
	check(f, same, `subtract(x, y)`, expr.Sub(x, y))
	check(f, near, `multiply(x, y)`, expr.Mul(x, y))
	check(f, same, `negative(u)`, expr.Neg(u))
	check(f, same, `round(u)`, expr.RoundToEven(u))
	check(f, same, `conj(u)`, expr.Conj(u))
	check(f, same, `isnan(u)`, expr.IsNaN(u))
	check(f, same, `isinf(u)`, expr.IsInf(u))
	check(f, same, `isfinite(u)`, expr.IsFinite(u))
	check(f, near, `square(y)`, expr.Square(y))
	check(f, near, `sign(y) + 0`, expr.Add(expr.Sign(y), expr.Zeros[T]()))
	check(f, equal, `sum(a)`, expr.Sum(a))
	check(f, equal, `sum(a, axis=(0, -1))`, expr.Sum(a, 0, -1))
	check(f, near, `prod(b, axis=0)`, expr.Prod(b, 0))
	check(f, equal, `cumulative_sum(a, axis=1)`, expr.CumSum(a, 1))
	check(f, near, `cumulative_prod(b, axis=-1)`, expr.CumProd(b, -1))
	check(f, equal, `diff(a, axis=1)`, expr.Diff(a, 1))
	check(f, equal, `a @ b.T`, expr.MatMul(a, expr.Transpose(b)))
	check(f, equal, `vecdot(a, v)`, expr.VecDot(a, v, -1))
	check(f, equal, `tensordot(a, b, ([2, 1], [1, 0]))`, expr.TensorDot(a, b, []int{2, 1}, []int{1, 0}))
	check(f, equal, `scatter(b, i.ravel(), v, add=True)`, expr.ScatterAdd(b, expr.Reshape(f.i, -1), v, 0))
}

func orderedCases[T expr.Ordered](f *fixture[T]) {
	u, x, y, a, b, v, d := f.u, f.x, f.y, f.a, f.b, f.v, f.d
	check(f, same, `less(x, y)`, expr.Less(x, y))
	check(f, same, `less_equal(x, y)`, expr.LessEqual(x, y))
	check(f, same, `greater(x, y)`, expr.Greater(x, y))
	check(f, same, `greater_equal(x, y)`, expr.GreaterEqual(x, y))
	check(f, same, `floor_divide(x, y)`, expr.FloorDiv(x, y))
	check(f, same, `remainder(x, y)`, expr.FloorMod(x, y))
	check(f, equal, `maximum(x, y)`, expr.Maximum(x, y))
	check(f, equal, `minimum(x, y)`, expr.Minimum(x, y))
	check(f, same, `abs(u)`, expr.Abs(u))
	check(f, same, `floor(u)`, expr.Floor(u))
	check(f, same, `ceil(u)`, expr.Ceil(u))
	check(f, same, `trunc(u)`, expr.Trunc(u))
	check(f, equal, `sign(u)`, expr.Sign(u))
	check(f, equal, `clip(x, y, y[::-1])`, expr.Clip(x, y, expr.Flip(y)))
	check(f, equal, `max(d, axis=1)`, expr.Max(d, 1))
	check(f, equal, `min(d, axis=1)`, expr.Min(d, 1))
	check(f, same, `histogram(a, 4, (-1, 7))[0]`, expr.Histogram(a, 4, -1, 7))
	check(f, same, `histogram(b, sort(v))[0]`, expr.HistogramWithEdges(b, expr.Sort(v, 0)))
}

func sortableCases[T expr.Sortable](f *fixture[T]) {
	a, d, many := f.a, f.d, f.many
	check(f, same, `argmax(d, axis=1)`, expr.ArgMax(d, 1))
	check(f, same, `argmin(d, axis=1)`, expr.ArgMin(d, 1))
	check(f, same, `sort(d, stable=True)`, expr.Sort(d, -1))
	check(f, same, `argsort(a, axis=1, stable=True)`, expr.ArgSort(a, 1))
	check(f, same, `sort(d[:, ::-1], stable=True)[:, ::-1]`, expr.SortDescending(d, 1))
	check(f, same, `2 - argsort(d[::-1], axis=0, stable=True)[::-1]`, expr.ArgSortDescending(d, 0))
	top, topAt := expr.TopK(d, 4, 1)
	check(f, same, `sort(d[:, ::-1], stable=True)[:, :-5:-1]`, top)
	check(f, same, `8 - argsort(d[:, ::-1], stable=True)[:, :-5:-1]`, topAt)
	bottom, bottomAt := expr.BottomK(a, 2, 0)
	check(f, same, `sort(a, axis=0, stable=True)[:2]`, bottom)
	check(f, same, `argsort(a, axis=0, stable=True)[:2]`, bottomAt)
	ascending := expr.Sort(many, 0)
	check(f, same, `searchsorted(sort(many), d)`, expr.SearchSorted(ascending, d))
	check(f, same, `searchsorted(sort(many), d, side="right")`, expr.SearchSortedRight(ascending, d))
}

func bitsCases[T expr.Bits](f *fixture[T]) {
	u, x, y := f.u, f.x, f.y
	check(f, same, `bitwise_and(x, y)`, expr.And(x, y))
	check(f, same, `bitwise_or(x, y)`, expr.Or(x, y))
	check(f, same, `bitwise_xor(x, y)`, expr.Xor(x, y))
	check(f, same, `bitwise_invert(u)`, expr.Not(u))
}

func boolCases[T expr.Bits](f *fixture[T]) {
	a := f.a
	truths := expr.Convert[bool](a)
	check(f, same, `all(a, axis=0)`, expr.All(truths, 0))
	check(f, same, `any(a, axis=0)`, expr.Any(truths, 0))
	check(f, same, `all(a[:0])`, expr.All(expr.Slice(truths, 0, 0, 0)))
	check(f, same, `any(a[:0])`, expr.Any(expr.Slice(truths, 0, 0, 0)))
}

func integerCases[T expr.Integer](f *fixture[T]) {
	u, x, y := f.u, f.x, f.y
	check(f, same, `bitwise_left_shift(x, y)`, expr.ShiftLeft(x, y))
	check(f, same, `bitwise_right_shift(x, y)`, expr.ShiftRight(x, y))
	check(f, same, `pow(x, y & 127)`, expr.Pow(x, expr.And(y, expr.Const[T](127))))
	check(f, same, `square(u)`, expr.Square(u))
	check(f, same, `arange(3, 127, 31, dtype=T)`, expr.Arange[T](3, 127, 31))
}

func inexactCases[T expr.Inexact](f *fixture[T]) {
	u, x, y, a := f.u, f.x, f.y, f.a
	check(f, near, `divide(x, y)`, expr.Div(x, y))
	check(f, near, `pow(x, y)`, expr.Pow(x, y))
	check(f, near, `sqrt(u)`, expr.Sqrt(u))
	check(f, near, `exp(u)`, expr.Exp(u))
	check(f, near, `log(u)`, expr.Log(u))
	check(f, near, `log2(u)`, expr.Log2(u))
	check(f, near, `log10(u)`, expr.Log10(u))
	check(f, near, `sin(u)`, expr.Sin(u))
	check(f, near, `cos(u)`, expr.Cos(u))
	check(f, near, `tan(u)`, expr.Tan(u))
	check(f, near, `asin(u)`, expr.Asin(u))
	check(f, near, `acos(u)`, expr.Acos(u))
	check(f, near, `atan(u)`, expr.Atan(u))
	check(f, near, `sinh(u)`, expr.Sinh(u))
	check(f, near, `cosh(u)`, expr.Cosh(u))
	check(f, near, `tanh(u)`, expr.Tanh(u))
	check(f, near, `asinh(u)`, expr.Asinh(u))
	check(f, near, `acosh(u)`, expr.Acosh(u))
	check(f, near, `atanh(u)`, expr.Atanh(u))
	check(f, near, `expm1(y)`, expr.Expm1(y))
	check(f, near, `log1p(y)`, expr.Log1p(y))
	check(f, near, `reciprocal(y)`, expr.Reciprocal(y))
	check(f, near, `mean(a, axis=1)`, expr.Mean(a, 1))
	check(f, near, `linspace(0.5, -2, 7)`, expr.Linspace(tensortest.From[T](0.5), tensortest.From[T](-2), 7))
}

func floatCases[T expr.Float](f *fixture[T]) {
	u, x, y, a, d := f.u, f.x, f.y, f.a, f.d
	check(f, near, `atan2(x, y)`, expr.Atan2(x, y))
	check(f, near, `hypot(x, y)`, expr.Hypot(x, y))
	check(f, near, `logaddexp(x, y)`, expr.LogAddExp(x, y))
	check(f, same, `copysign(x, y)`, expr.Copysign(x, y))
	check(f, same, `signbit(u)`, expr.Signbit(u))
	check(f, near, `expm1(u)`, expr.Expm1(u))
	check(f, near, `log1p(u)`, expr.Log1p(u))
	check(f, near, `reciprocal(u)`, expr.Reciprocal(u))
	check(f, near, `square(u)`, expr.Square(u))
	check(f, same, `where(x == y, y, nextafter(x.astype(T), y.astype(T)))`, expr.Nextafter(x, y)) // For two float16 zeros, NumPy departs from the standard.
	check(f, near, `1 / sqrt(u)`, expr.Rsqrt(u))
	check(f, near, `special.expit(u)`, expr.Sigmoid(u))
	check(f, near, `special.erf(u)`, expr.Erf(u))
	check(f, near, `special.erfc(y)`, expr.Erfc(y))
	check(f, near, `var(a, axis=(0, 1))`, expr.Var(a, 0, 1))
	check(f, near, `var(a, axis=2, correction=1.5)`, expr.VarCorrected(a, 1.5, 2))
	check(f, near, `std(a)`, expr.Std(a))
	check(f, near, `std(a, axis=2, correction=1)`, expr.StdCorrected(a, 1, 2))
	check(f, near, `special.softmax(a, axis=1)`, expr.Softmax(a, 1))
	check(f, near, `special.log_softmax(a, axis=-1)`, expr.LogSoftmax(a, -1))
	check(f, near, `special.logsumexp(d, axis=1)`, expr.LogSumExp(d, 1))
	check(f, near, `arange(2, -1.1, -0.375)`, expr.Arange(tensortest.From[T](2), tensortest.From[T](-1.1), tensortest.From[T](-0.375)))
}

func complexCases[T expr.Complex](f *fixture[T]) {
	u, y := f.u, f.y
	check(f, same, `real(u)`, expr.Real[float64](u))
	check(f, same, `imag(u)`, expr.Imag[float64](u))
	check(f, near, `abs(u)`, expr.Modulus[float32](u))
	check(f, same, `u`, expr.FromParts[T](expr.Real[float64](u), expr.Imag[float64](u)))
	check(f, near, `pow(y, 3)`, expr.Pow(y, expr.Const[T](3)))
	check(f, near, `linspace(1j, 2 - 1j, 4)`, expr.Linspace[T](1i, 2-1i, 4))
}

func movingCases[T expr.Comparable](f *fixture[T]) {
	a, b, v := f.a, f.b, f.v
	one := elements[T](f.vectors["ones(1, T)"])[0]
	check(f, same, `ones(1, T)`, expr.Ones[T](1))
	check(f, same, `zeros((2, 3), T)`, expr.Zeros[T](2, 3))
	check(f, same, `full((2, 3), 1, T)`, expr.Full(one, 2, 3))
	check(f, same, `zeros_like(b)`, expr.ZerosLike(b))
	check(f, same, `ones_like(b)`, expr.OnesLike(b))
	check(f, same, `full_like(b, 1)`, expr.FullLike(b, one))
	check(f, same, `eye(4, 5, 2, T)`, expr.Eye[T](4, 5, 2))
	check(f, same, `tril(a, -1)`, expr.Tril(a, -1))
	check(f, same, `triu(a, 1)`, expr.Triu(a, 1))
	check(f, same, `stack(meshgrid(v, b[:, 0]))`, expr.Stack(0, expr.MeshGrid(v, expr.Index(b, 1, 0))...))
	check(f, same, `stack(meshgrid(v, b[:, 0], indexing="ij"), -1)`, expr.Stack(-1, expr.MeshGridIJ(v, expr.Index(b, 1, 0))...))
	check(f, same, `stack(broadcast_arrays(v, b[:, :1]), 1)`, expr.Stack(1, expr.BroadcastAll(v, expr.Slice(b, 1, 0, 1))...))
	check(f, same, `broadcast_to(v, (3, 4, 5))`, expr.Broadcast(v, 3, 4, 5))
	check(f, same, `concat([a, a[:, :0], a[:, 1:3]], axis=1)`, expr.Concat(1, a, expr.Slice(a, 1, 0, 0), expr.Slice(a, 1, 1, 3)))
	check(f, same, `expand_dims(b, -2)`, expr.ExpandDims(b, -2))
	check(f, same, `squeeze(a[:1, :, 2:3])`, expr.Squeeze(expr.Slice(expr.Slice(a, 0, 0, 1), 2, 2, 3)))
	check(f, same, `flip(a, (0, 2))`, expr.Flip(a, 0, 2))
	check(f, same, `a[:, ::3, ::-2]`, expr.Step(expr.Step(a, 1, 3), 2, -2))
	check(f, same, `moveaxis(a, 0, -1)`, expr.MoveAxis(a, 0, -1))
	check(f, same, `permute_dims(a, (1, 2, 0))`, expr.Permute(a, 1, -1, 0))
	check(f, same, `matrix_transpose(a)`, expr.MatrixTranspose(a))
	check(f, same, `diagonal(a, 0, 2, 0)`, expr.Diagonal(a, 2, 0))
	check(f, same, `reshape(a.T, (6, -1))`, expr.Reshape(expr.Transpose(a), 6, -1))
	check(f, same, `unstack(a, axis=1)[2]`, gt.Get(expr.Unstack(a, 1))(f)[2])
	check(f, same, `roll(a, -7, 2)`, expr.Roll(a, -7, 2))
	check(f, same, `pad(b, ((0, 0), (2, 1)), constant_values=1)`, expr.Pad(b, 1, 2, 1, one))
	check(f, same, `repeat(b, 3, 0)`, expr.Repeat(b, 3, 0))
	check(f, same, `tile(b, (2, 1, 3))`, expr.Tile(b, 2, 1, 3))
	check(f, same, `tile(a, 2)`, expr.Tile(a, 2))
}

func indexingCases[T expr.Comparable](f *fixture[T]) {
	a, b, v, i := f.a, f.b, f.v, f.i
	check(f, same, `take(a, i, 1)`, expr.Take(a, i, 1))
	check(f, same, `take(a, -2, 2)`, expr.Take(a, expr.Const[int8](-2), 2))
	check(f, same, `take_along_axis(a, i.T[:, :, None], 1)`, expr.TakeAlongAxis(a, expr.ExpandDims(expr.Transpose(i), 2), 1))
	check(f, same, `scatter(b, i[1], a[:, 0])`, expr.Scatter(b, expr.Index(i, 0, 1), expr.Index(a, 1, 0), 0))
	check(f, same, `scatter(b[:2], ([[0], [1]], i), v[:3])`, expr.Scatter(expr.Slice(b, 0, 0, 2), i, expr.Slice(v, 0, 0, 3), 1))
	check(f, same, `a[a[..., 0].astype(bool)]`, gt.Get(expr.Select(f.s, a, expr.Convert[bool](expr.Index(a, -1, 0))))(f))
	check(f, same, `b.T[b.T.astype(bool)]`, gt.Get(expr.Select(f.s, expr.Transpose(b), expr.Convert[bool](expr.Transpose(b))))(f))
	check(f, same, `repeat(a, abs(i[0]), 0)`, gt.Get(expr.RepeatEach(f.s, a, expr.Abs(expr.Index(i, 0, 0)), 0))(f))
	check(f, equal, `unique(b)`, gt.Get(expr.Unique(f.s, b))(f))
	distinct, counts, err := expr.UniqueCounts(f.s, v)
	gt.Do(f, err)
	check(f, equal, `unique_counts(v).values`, distinct)
	check(f, same, `unique_counts(v).counts`, counts)
	distinct, inverse, err := expr.UniqueInverse(f.s, a)
	gt.Do(f, err)
	check(f, equal, `unique_inverse(a).values`, distinct)
	check(f, same, `unique_inverse(a).inverse_indices`, inverse)
}
