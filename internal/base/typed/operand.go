package typed

// An Operand is what package expr makes of an array of T: a tensor's view, a node of a tree, or
// an error. A method that returns one lets Go infer T from any type that has the method.
type Operand[T any] struct {
	_     [0]*T
	value any
}

// OperandOf returns an operand that stands for value.
func OperandOf[T any](value any) Operand[T] { return Operand[T]{value: value} }

// ValueOf is the inverse of [OperandOf].
func ValueOf[T any](o Operand[T]) any { return o.value }
