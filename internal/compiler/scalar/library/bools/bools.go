// Package bools has the functions that treat bools otherwise than as the integers 0 and 1.
package bools

// LogicalAnd is true if both are.
//
//cugo:elementwise
func LogicalAnd(x, y bool) bool { return x && y }

// LogicalOr is true if either is.
//
//cugo:elementwise
func LogicalOr(x, y bool) bool { return x || y }

// LogicalXor is true if they differ.
//
//cugo:elementwise
func LogicalXor(x, y bool) bool { return x != y }

// LogicalNot is true if x is false.
//
//cugo:elementwise
func LogicalNot(x bool) bool { return !x }

// BitwiseAnd is [LogicalAnd].
//
//cugo:elementwise
func BitwiseAnd(x, y bool) bool { return x && y }

// BitwiseOr is [LogicalOr].
//
//cugo:elementwise
func BitwiseOr(x, y bool) bool { return x || y }

// BitwiseXor is [LogicalXor].
//
//cugo:elementwise
func BitwiseXor(x, y bool) bool { return x != y }

// BitwiseInvert is [LogicalNot].
//
//cugo:elementwise
func BitwiseInvert(x bool) bool { return !x }

// Add is [LogicalOr].
//
//cugo:elementwise
func Add(x, y bool) bool { return x || y }

// Multiply is [LogicalAnd].
//
//cugo:elementwise
func Multiply(x, y bool) bool { return x && y }

// Maximum is [LogicalOr].
//
//cugo:elementwise
func Maximum(x, y bool) bool { return x || y }

// Minimum is [LogicalAnd].
//
//cugo:elementwise
func Minimum(x, y bool) bool { return x && y }
