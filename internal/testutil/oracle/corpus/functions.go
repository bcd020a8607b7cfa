package corpus

type counter struct{ count, step int }

func (c *counter) tick() int { c.count += c.step; return c.count }

// peek ticks a copy.
func (c counter) peek() int { return c.tick() }

type meters int

func (m meters) double() meters { return 2 * m }

type odometer struct {
	counter
	*point
	meters
}

func (p point) dot(q point) int { return p.X*q.X + p.Y*q.Y }

//cugo:kernel
func methods(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	c := counter{a, b}
	tick, peek := c.tick, c.peek // The second has its own copy of c from now on.
	r.put(tick(), tick(), peek(), c.peek(), counter.peek(c))
	r.put((*counter).tick(&c), (*counter).peek(&c))

	o := odometer{c, &point{b, a}, meters(a)}
	copied := o
	copied.tick()
	copied.X++
	r.put(o.count, copied.count, o.X, o.dot(point{2, 3}), int(o.double()), odometer.peek(copied))
}

func divide(a, b int) (quotient, remainder int, ok bool) {
	if b == 0 {
		return
	}
	quotient, remainder = a/b, a%b
	return remainder, quotient, true // Not in the order of their names.
}

func pick(a, b int, first bool) int {
	if first {
		return a
	}
	return b
}

func zeroFirst(values ...int) int {
	if values != nil {
		values[0] = 0
	}
	return len(values)
}

//cugo:kernel
func results(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	x, _, ok := divide(a, b)
	r.flags(ok)
	r.put(x, pick(divide(b, a)))
	s := []int{a, b}
	r.put(zeroFirst(), zeroFirst(a), zeroFirst(s...))
	r.put(a, s[0], s[1])
}

func accumulator(total int) (add func(int), get func() int) {
	return func(v int) { total += v }, func() int { return total }
}

func compose[A, B, C any](f func(A) B, g func(B) C) func(A) C {
	return func(a A) C { return g(f(a)) }
}

func negate(v int) int { return -v }

type operation struct {
	apply func(int) int
	times int
}

//cugo:kernel
func closures(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	add, get := accumulator(a)
	addOther, getOther := accumulator(b)
	for i := range b & 7 {
		add(i)
		addOther(get())
	}
	r.put(get(), getOther())

	scaled := func(v int) int { return v * b }
	b++
	r.put(compose(scaled, negate)(a), func() int {
		return func(step int) int { a += step; return a }(2)
	}())

	op := operation{scaled, 3}
	for range op.times {
		a = op.apply(a)
	}
	var missing func()
	r.put(a)
	r.flags(missing == nil, op.apply != nil)
}

type stack[T any] struct {
	items [4]T
	depth int
}

func (s *stack[T]) push(v T) { s.items[s.depth] = v; s.depth++ }
func (s *stack[T]) pop() T   { s.depth--; return s.items[s.depth] }

func fold[S ~[]E, E, R any](s S, start R, f func(R, E) R) R {
	for _, e := range s {
		start = f(start, e)
	}
	return start
}

func kindOf[T any](v T) int {
	switch v := any(v).(type) {
	case int8:
		return int(v)
	case point:
		return v.Y
	case float32, float64:
		return -1
	case shape:
		return v.area()
	}
	return -2
}

func tickTwice[T any, P interface {
	*T
	tick() int
}](v T) int {
	P(&v).tick()
	return P(&v).tick()
}

//cugo:kernel
func generics(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	var s stack[pair[int8]]
	for i := range 1 + a&3 {
		s.push(pair[int8]{int8(i), int8(b)})
	}
	top := s.pop()
	r.put(int(top.A), int(top.B), s.depth)
	r.put(int(fold([]meters{1, meters(a), meters(b)}, uint8(1), func(p uint8, m meters) uint8 { return p*7 + uint8(m) })))
	r.put(kindOf(int8(a)), kindOf(point{a, b}), kindOf(1.5), kindOf(square(b)), kindOf(a), tickTwice(counter{a, b}))
}

type shape interface{ area() int }

type square int

func (s square) area() int { return int(s * s) }

type box struct{ width, height int }

func (b *box) area() int { return b.width * b.height }
func (b *box) grow()     { b.width++ }

type framed struct{ shape }

//cugo:kernel
func interfaces(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	side, rectangle := square(a), box{a, b}
	var s, t shape = side, &rectangle
	side++ // The interface has a copy.
	area := t.area
	if g, ok := t.(interface{ grow() }); ok {
		g.grow()
	}
	r.put(s.area(), t.area(), area(), framed{s}.area(), shape.area(side), int(s.(square)))
	_, isBox := s.(*box)
	var none shape
	r.flags(isBox, s == t, s == square(b), none == nil, s != nil, any(a) == any(b))
}
