// Package libcutensor is the whole cuTENSOR 2.5 API, generated from cutensor.h
// and unchecked.
//
// Names, errors and pointers follow the rules in [github.com/cugo/cugo/sys/libcuda].
// The compute descriptors are variables of the library, so each is a function here.
package libcutensor
