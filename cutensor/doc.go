// Package cutensor contracts, reduces, permutes and combines tensors, with cuTENSOR 2.
// For NumPy's notation, which also works without that library, see package einsum.
//
// An [Operand] is any view of a tensor with a letter, its mode, for each axis. Axes with
// the same letter run together. docs/tensors.md is the guide.
//
// An operation queues its work on the stream that it is given and returns, and can be
// captured in a graph. Its first call with new layouts chooses a kernel, and may load
// code, which waits for running kernels; the last 256 choices are kept. A [Plan] controls
// the choice. A factor of 0 drops its operand, NaNs included.
//
// Modes, devices and overlaps are checked first, and such errors match [cuda.ErrInvalid].
// The library's own wrap a [Status]. Without the library, an error matches
// [cuda.ErrNoLibrary] and says how to install it.
package cutensor
