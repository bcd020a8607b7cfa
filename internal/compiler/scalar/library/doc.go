// Package library has, in the packages below it, the source of the functions that package scalar
// stores. No program links them: go generate compiles each function that is marked
// //cugo:elementwise, once for each type that its constraint lists.
//
// The stored name is the function's in lower case, with underscores between words and without a
// final type, such as Half, 32 or Complex64. Package scalar derives the functions of narrower types that are not
// written out here.
package library
