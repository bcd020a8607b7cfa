package tensor

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/strided"
)

type layout = strided.Layout

// derive returns a view with a copy of t's layout, as change leaves it.
func (t *Tensor[T]) derive(change func(*layout) error) *Tensor[T] {
	if err := t.Err(); err != nil {
		return failed[T](err)
	}
	l := layout{Offset: t.layout().Offset, Shape: t.Shape(), Strides: t.Strides()}
	if err := change(&l); err != nil {
		return failed[T](err)
	}
	if l.Len() == 0 { // It may have moved past the buffer's end.
		l.Offset = 0
	}
	return typed.As[Tensor[T]](strided.Over(t.view().Span(), l))
}

// resolve turns an axis that counts from the end into one that counts from 0.
func resolve(l *layout, axis *int) error {
	rank := len(l.Shape)
	if *axis < -rank || *axis >= rank {
		return fault.Invalidf("the shape %s has no axis %d", strided.Format(l.Shape), *axis)
	}
	*axis = (*axis + rank) % rank
	return nil
}

func remove(l *layout, axis int) {
	l.Shape, l.Strides = slices.Delete(l.Shape, axis, axis+1), slices.Delete(l.Strides, axis, axis+1)
}

// Permute returns a view whose axis i is t's axes[i].
func (t *Tensor[T]) Permute(axes ...int) *Tensor[T] {
	return t.derive(func(l *layout) error {
		old, seen := t.layout(), uint64(0)
		valid := len(axes) == len(l.Shape)
		for i, axis := range axes {
			valid = valid && resolve(old, &axis) == nil && seen>>axis&1 == 0
			if valid {
				l.Shape[i], l.Strides[i], seen = old.Shape[axis], old.Strides[axis], seen|1<<axis
			}
		}
		if !valid {
			return fault.Invalidf("%s does not name each axis of the shape %s once", strided.Format(axes), strided.Format(old.Shape))
		}
		return nil
	})
}

// T returns a view with the axes in reverse order: the transpose of a matrix, and the
// way to see column-major data.
func (t *Tensor[T]) T() *Tensor[T] {
	return t.derive(func(l *layout) error {
		slices.Reverse(l.Shape)
		slices.Reverse(l.Strides)
		return nil
	})
}

// Slice returns a view of the positions [i, j) along an axis.
func (t *Tensor[T]) Slice(axis, i, j int) *Tensor[T] {
	return t.derive(func(l *layout) error {
		if err := resolve(l, &axis); err != nil {
			return err
		}
		if i < 0 || j < i || j > l.Shape[axis] {
			return fault.Invalidf("[%d:%d] is out of range for axis %d of the shape %s", i, j, axis, strided.Format(l.Shape))
		}
		l.Offset, l.Shape[axis] = l.Offset+i*l.Strides[axis], j-i
		return nil
	})
}

// Step returns a view of the positions 0, step, 2·step and so on along an axis.
func (t *Tensor[T]) Step(axis, step int) *Tensor[T] {
	return t.derive(func(l *layout) error {
		if err := resolve(l, &axis); err != nil {
			return err
		}
		if step < 1 {
			return fault.Invalidf("the step %d is not positive", step)
		}
		if n := l.Shape[axis]; n > 0 {
			l.Shape[axis], l.Strides[axis] = (n-1)/step+1, l.Strides[axis]*min(step, n)
		}
		return nil
	})
}

// Index returns a view of position i along an axis, without that axis.
func (t *Tensor[T]) Index(axis, i int) *Tensor[T] {
	return t.derive(func(l *layout) error {
		if err := resolve(l, &axis); err != nil {
			return err
		}
		if i < 0 || i >= l.Shape[axis] {
			return fault.Invalidf("%d is out of range for axis %d of the shape %s", i, axis, strided.Format(l.Shape))
		}
		l.Offset += i * l.Strides[axis]
		remove(l, axis)
		return nil
	})
}

// Diagonal returns a view of the elements whose positions along two axes are equal.
// As in NumPy, those axes go and the diagonal becomes the last.
func (t *Tensor[T]) Diagonal(axis1, axis2 int) *Tensor[T] {
	return t.derive(func(l *layout) error {
		if err := cmp.Or(resolve(l, &axis1), resolve(l, &axis2)); err != nil {
			return err
		}
		if axis1 == axis2 {
			return fault.Invalidf("a diagonal needs two axes, not axis %d twice", axis1)
		}
		extent, stride := min(l.Shape[axis1], l.Shape[axis2]), l.Strides[axis1]+l.Strides[axis2]
		remove(l, max(axis1, axis2))
		remove(l, min(axis1, axis2))
		l.Shape, l.Strides = append(l.Shape, extent), append(l.Strides, stride)
		return nil
	})
}

// Broadcast returns a view that repeats t to fill a shape, by NumPy's rule: t's axes
// are the last ones, and one of extent 1 stretches. Such a view cannot be written.
func (t *Tensor[T]) Broadcast(shape ...int) *Tensor[T] {
	return t.derive(func(l *layout) (err error) {
		if err := strided.CheckShape(shape); err != nil {
			return err
		}
		strides := make([]int, len(shape))
		err = l.Broadcast(shape, func(axis, stride int) { strides[axis] = stride })
		l.Shape, l.Strides = slices.Clone(shape), strides
		return err
	})
}

// Reshape returns a view with the same elements, in the same row-major order, in
// another shape. One extent may be -1, to be worked out. Reshape never copies: where
// no strides can give the shape, reshape a [Clone].
func (t *Tensor[T]) Reshape(shape ...int) *Tensor[T] {
	return t.derive(func(l *layout) error {
		full, free := slices.Clone(shape), slices.Index(shape, -1)
		if free >= 0 {
			full[free] = 1
		}
		if err := strided.CheckShape(full); err != nil {
			return err
		}
		known := (&layout{Shape: full}).Len()
		if free >= 0 && known > 0 {
			full[free] = l.Len() / known
		}
		next := strided.RowMajor(full)
		if next.Len() != l.Len() || free >= 0 && known == 0 {
			return fault.Invalidf("the %d elements of the shape %s do not make the shape %s", l.Len(), strided.Format(l.Shape), strided.Format(shape))
		}
		if l.Len() > 0 && !next.Restride(l) {
			return fault.Invalidf("the shape %s with the strides %s cannot be viewed as %s: clone it first", strided.Format(l.Shape), strided.Format(l.Strides), strided.Format(full))
		}
		l.Shape, l.Strides = next.Shape, next.Strides
		return nil
	})
}
